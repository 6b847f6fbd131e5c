import numpy as np
import pytest
from hypothesis import given, strategies as st

from pcrpls import PcrplsError, RRandom
from tests.support import assert_close, reference


@pytest.mark.parametrize("case", reference("random")["cases"], ids="{0[kind]} {0[seed]}".format)
def test_the_stream_is_rs(case):
    random = RRandom(case["seed"], case["kind"])
    assert (random.sample(70) + 1).tolist() == case["permutation"]
    assert random.runif(700)[[0, 1, 2, -3, -2, -1]].tolist() == case["uniform"]
    assert (random.sample(100_000, 5) + 1).tolist() == case["few"]
    assert_close(random.rnorm(5), case["normal"], 1e-14)
    assert (random.sample(6, 20, replace=True) + 1).tolist() == case["repeated"]
    assert (random.sample(20_000_000, 4) + 1).tolist() == case["huge"]
    assert random.sample(1).tolist() == [0]
    assert random.runif(1).item() == case["last"]


def drawn_one_by_one(random, n, size):
    """Each draw is one of a sample of 1, and the last item takes the place that it leaves."""
    pool, drawn = list(range(n)), []
    for _ in range(size):
        place = random.sample(len(pool), 1, replace=True)[0]
        drawn.append(pool[place])
        pool[place] = pool[-1]
        pool.pop()
    return drawn


@given(st.integers(0, 1000), st.integers(0, 300) | st.just(33_000), st.floats(0, 1))
def test_drawing_at_once_is_drawing_one_by_one(seed, n, share):
    ours, plain, size = RRandom(seed), RRandom(seed), round(share * min(n, 300))
    assert np.array_equal(ours.sample(n, size), drawn_one_by_one(plain, n, size))
    assert repr(ours) == repr(plain)


def test_bad_arguments():
    with pytest.raises(PcrplsError, match="seed must be an integer"):
        RRandom(1.5)
    with pytest.raises(PcrplsError, match="without replace"):
        RRandom(1).sample(3, 4)
