"""R's default random stream, so that a seed here draws what `set.seed` draws there."""

import numbers

import numpy as np
import scipy

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError, one_of, whole_number

_STATE_WORDS = 624
# So many candidates stay in the cache, and few of them lie near a bound that is far larger.
_AT_ONCE = 2**13
# A loop over so few numbers is as quick as the array operations that would replace it.
_FEW = 128


class RRandom:
    """R's Mersenne Twister, as it stands just after ``set.seed(seed)``.

    Parameters
    ----------
    seed : int
        What R's `set.seed` would be given.
    sample_kind : {"Rejection", "Rounding"}
        R's sampler since 3.6, or the one before it, which older books used.

    Examples
    --------
    >>> from pcrpls import RRandom
    >>> RRandom(1).sample(263, 4) + 1  # R counts from 1
    array([167, 129, 187,  85])
    """

    def __init__(self, seed: int, sample_kind: str = "Rejection") -> None:
        if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or abs(seed) >= 2**31:
            raise PcrplsError(f"seed must be an integer within ±{2**31 - 1}, as in R: {seed!r}.")
        self._seed: int = int(seed)
        self._kind: str = one_of("sample_kind", sample_kind, ["Rejection", "Rounding"])
        self._drawn: int = 0
        # The words follow w -> 69069 w + 1 from the seed, modulo 2^32.
        powers = np.full(51 + _STATE_WORDS, 69069, np.uint32).cumprod(dtype=np.uint32)
        words = powers * np.uint32(self._seed % 2**32) + powers.cumsum(dtype=np.uint32) - powers + 1
        self._twister: np.random.MT19937 = np.random.MT19937(0)
        self._twister.state = {
            "bit_generator": "MT19937",
            "state": {"key": words[51:], "pos": _STATE_WORDS},
        }

    def __repr__(self) -> str:
        kind = "" if self._kind == "Rejection" else f", {self._kind!r}"
        used = f" after {self._drawn} draws" if self._drawn else ""
        return f"RRandom({self._seed}{kind}){used}"

    def runif(self, n: int) -> Floats:
        """Draw `n` uniform numbers between 0 and 1, as R's `runif` does.

        Examples
        --------
        >>> RRandom(1).runif(2).round(4)
        array([0.2655, 0.3721])
        """
        n = whole_number("n", n)
        self._drawn += n
        # R never returns exactly 0.
        return np.maximum(self._twister.random_raw(n) / 2**32, 0.5 / (2**32 - 1))

    def rnorm(self, n: int) -> Floats:
        """Draw `n` standard normal numbers, as R's `rnorm` does.

        Examples
        --------
        >>> RRandom(1).rnorm(2).round(4)
        array([-0.6265,  0.1836])
        """
        coarse, fine = self.runif(2 * whole_number("n", n)).reshape(-1, 2).T
        normals: Floats = scipy.special.ndtri((np.floor(2**27 * coarse) + fine) / 2**27)
        return normals

    def sample(self, n: int, size: int | None = None, replace: bool = False) -> Ints:
        """Draw positions below `n`: R's ``sample(n, size, replace) - 1``.

        Examples
        --------
        >>> RRandom(1).sample(5)
        array([0, 3, 2, 4, 1])
        """
        n = whole_number("n", n)
        size = n if size is None else whole_number("size", size)
        if size > n and not (replace and n):
            raise PcrplsError(f"cannot draw {size} of {n} items without replace=True.")
        if replace:
            return self._indices(n, size)
        if n > 10**7 and size <= n / 2:
            return self._distinct(n, size)
        return _drawn_from_pool(n, self._indices(n, size, fall=1))

    def _distinct(self, n: int, size: int) -> Ints:
        """From a huge pool R draws with replacement, and skips the repeats."""
        chosen: dict[int, None] = {}
        while len(chosen) < size:
            chosen.update(dict.fromkeys(self._indices(n, size - len(chosen)).tolist()))
        return np.array(list(chosen), int)

    def _indices(self, bound: int, count: int, fall: int = 0) -> Ints:
        """`count` indices, each below a bound that then falls by `fall`, which is 0 or 1."""
        if self._kind == "Rounding":
            return (self.runif(count) * (bound - fall * np.arange(count))).astype(int)
        indices, found = np.empty(count, int), 0
        while found < count:
            bits = (bound - 1).bit_length()
            # Each index to come at this many bits takes a candidate at least, so none is wasted.
            sure = min(count - found, bound - 2**bits // 2 if fall else count, _AT_ONCE)
            candidates = self._candidates(sure, bits)
            kept = _below_falling(candidates, bound) if fall else candidates[candidates < bound]
            indices[found : found + len(kept)] = kept
            found, bound = found + len(kept), bound - fall * len(kept)
        return indices

    def _candidates(self, count: int, bits: int) -> Ints:
        """Numbers of so many bits, each joined from the first 16 of several uniform numbers."""
        pieces = self._twister.random_raw((count, bits // 16 + 1)) >> 16
        self._drawn += pieces.size
        joined = pieces[:, 0]
        for piece in pieces.T[1:]:
            joined = joined << 16 | piece
        candidates: Ints = (joined & (2**bits - 1)).astype(int)
        return candidates


def _below_falling(candidates: Ints, bound: int) -> Ints:
    """The candidates that are below a bound which falls by 1 with each that is."""
    if len(candidates) < _FEW:
        below: list[int] = []
        for candidate in candidates.tolist():
            if candidate < bound - len(below):
                below.append(candidate)
        return np.array(below, int)
    kept = candidates <= bound - len(candidates)
    # Only those near the bound depend on how many came before.
    near = np.flatnonzero(~kept & (candidates < bound))
    margins, more = bound - candidates[near] - kept.cumsum()[near], 0
    for position, margin in zip(near.tolist(), margins.tolist(), strict=True):
        if more < margin:
            kept[position], more = True, more + 1
    return candidates[kept]


def _drawn_from_pool(n: int, places: Ints) -> Ints:
    """The items at these places of a pool of n, whose last item fills each place that is drawn."""
    pool, items, start = np.arange(n), np.empty_like(places), 0
    while start < len(places):
        # In a run that is short beside the pool, few draws bear on each other.
        left = n - start
        run = slice(start, start + max(left // 64, _FEW))
        drawn, found = places[run], items[run]
        found[:], last = pool[drawn], pool[left - len(drawn) : left][::-1].copy()
        pool[drawn] = last
        # Those that share a place, or draw one of the last items, or move one so drawn, go in turn.
        pool[drawn[pool[drawn] != last]] = -1
        among_last = drawn >= left - len(drawn)
        in_turn = among_last | (pool[drawn] < 0)
        in_turn[left - 1 - drawn[among_last]] = True
        turns = np.flatnonzero(in_turn)
        pool[drawn[turns]] = found[turns]
        held, taken = pool.data, found.data
        for turn, place in zip(turns.tolist(), drawn[turns].tolist(), strict=True):
            taken[turn], held[place] = held[place], held[left - 1 - turn]
        start = run.stop
    return items


def stream(seed: int | RRandom) -> RRandom:
    """The stream that a `seed` keyword stands for."""
    return seed if isinstance(seed, RRandom) else RRandom(seed)
