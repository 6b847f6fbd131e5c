"""The filter of `kalman`, compiled for long series."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numba.extending import register_jitable

from pcrpls.arrays import THREADS, Floats
from pcrpls.linalg import kalman
from pcrpls.linalg.compiled import jit
from pcrpls.linalg.kalman import Message, meet, pass_on

# This many values of lam advance together, in the processor's vector registers.
_LANES = 16
# The left messages are kept only at the start of each block, and made again on the way back:
# that is quicker than fetching them all from main memory.
_BLOCK = 256
# A pass keeps its messages, then q, then its sums in one flat array. With the offsets constant,
# the compiler can see that the lanes never overlap.
_SLOT = _Q = 8 * _LANES
_SUMS = _Q + _LANES
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "arcp"}}

for _step in (pass_on, meet):
    register_jitable(forceinline=True, **_OPTIONS)(_step)

_compiled = jit(nogil=True, **_OPTIONS)
smooth = _compiled(kalman.smooth)


def scan(gaps: Floats, y: Floats, w: Floats, q: Floats) -> Floats:
    """The same sums as `kalman.scan`."""
    padded = np.pad(q, (0, -len(q) % _LANES), mode="edge").reshape(-1, _LANES)
    with ThreadPoolExecutor(THREADS) as pool:
        sums = list(pool.map(partial(_scan_lanes, gaps, y, w), padded))
    return np.hstack(sums)[:, : len(q)]


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def _read(slot: Floats, lane: int) -> Message:
    n = _LANES
    return (
        slot[lane],
        slot[lane + n],
        slot[lane + 2 * n],
        slot[lane + 3 * n],
        slot[lane + 4 * n],
        slot[lane + 5 * n],
        slot[lane + 6 * n],
        slot[lane + 7 * n],
    )


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def _write(slot: Floats, lane: int, message: Message) -> None:
    for k in range(8):
        slot[lane + k * _LANES] = message[k]


@_compiled
def _scan_lanes(gaps: Floats, y: Floats, w: Floats, q: Floats) -> Floats:
    n = len(y)
    blocks = -(-n // _BLOCK)
    starts, lefts = np.zeros((blocks, _SLOT)), np.zeros((_BLOCK, _SLOT))
    left, right = np.zeros(_SUMS), np.zeros(_SUMS + 3 * _LANES)
    for lane in range(_LANES):
        left[_Q + lane] = right[_Q + lane] = q[lane]
    for block in range(1, blocks):
        for i in range((block - 1) * _BLOCK, block * _BLOCK):
            yi, wi, gap = y[i], w[i], gaps[i + 1]
            for lane in range(_LANES):
                _write(left, lane, pass_on(_read(left, lane), yi, wi, gap, left[_Q + lane]))
        for k in range(_SLOT):
            starts[block, k] = left[k]
    for block in range(blocks - 1, -1, -1):
        first, end = block * _BLOCK, min((block + 1) * _BLOCK, n)
        for k in range(_SLOT):
            left[k] = starts[block, k]
        for i in range(first, end):
            yi, wi, gap, kept = y[i], w[i], gaps[i + 1], lefts[i - first]
            for k in range(_SLOT):
                kept[k] = left[k]
            for lane in range(_LANES):
                _write(left, lane, pass_on(_read(left, lane), yi, wi, gap, left[_Q + lane]))
        for i in range(end - 1, first - 1, -1):
            yi, wi, gap, kept = y[i], w[i], gaps[i], lefts[i - first]
            for lane in range(_LANES):
                c, det, level = meet(_read(kept, lane), _read(right, lane))
                error, slack = yi - level / det, det / (det + wi * c)
                right[_SUMS + lane] += slack
                right[_SUMS + _LANES + lane] += wi * slack * slack * error * error
                right[_SUMS + 2 * _LANES + lane] += wi * error * error
            for lane in range(_LANES):
                _write(right, lane, pass_on(_read(right, lane), yi, wi, gap, right[_Q + lane]))
    return right[_SUMS:].reshape(3, _LANES)
