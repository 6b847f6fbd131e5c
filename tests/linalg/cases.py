"""Generated data for the backend's tests, plain and with each kind of trouble."""

import numpy as np
from hypothesis import strategies as st

from pcrpls.linalg.sample import Sample, Scaling

seeds = st.integers(0, 2**32 - 1)
scalings = st.builds(Scaling, center=st.booleans(), scale=st.booleans())


def sample_of(x, y, weights=None):
    x = np.asarray(x, float)
    y = np.asarray(y, float).reshape(len(x), -1)
    return Sample(x, y, np.ones(len(x)) if weights is None else np.asarray(weights, float))


def plain(rng, n, p, q=1):
    """Correlated columns of unequal spread, and responses that they partly explain."""
    x = rng.standard_normal((n, p)) * rng.uniform(0.5, 2, p) + rng.standard_normal((n, 1))
    y = x @ rng.standard_normal((p, q)) / np.sqrt(p) + rng.standard_normal((n, q))
    return sample_of(x + rng.uniform(-2, 2, p), y + 1)


def orthonormal(rng, n, p):
    """Centred columns with X'X = I."""
    return np.linalg.qr(np.column_stack([np.ones(n), rng.standard_normal((n, p))]))[0][:, 1:]


def _weights(rng, sample):
    sample.weights[:] = rng.uniform(0.1, 5, len(sample))


def _zero_weights(rng, sample):
    _weights(rng, sample)
    sample.weights[rng.choice(len(sample), 2, replace=False)] = 0


def _heavy_row(rng, sample):
    sample.weights[rng.integers(len(sample))] = 1e6


def _offsets(rng, sample):
    sample.x[:] += 1e9
    sample.y[:] += 1e3


def _tiny_units(rng, sample):
    sample.x[:] *= 1e-9
    sample.y[:] *= 1e-9


def _graded(rng, sample):
    sample.x[:] *= rng.permutation(np.logspace(-6, 6, sample.x.shape[1]))


def _outlier_in_x(rng, sample):
    sample.x[rng.integers(len(sample)), 0] = 10 ** rng.uniform(2, 9)


def _outlying_row(rng, sample):
    sample.x[rng.integers(len(sample))] *= 10 ** rng.uniform(1, 5)


def _outlier_in_y(rng, sample):
    sample.y[rng.integers(len(sample))] = 10 ** rng.uniform(2, 9)


def _constant_column(rng, sample):
    sample.x[:, -1] = 0.7


def _constant_in_one_fold(rng, sample):
    sample.x[:, -1] = 0.7
    sample.x[rng.integers(len(sample)), -1] = 2


def _summed_column(rng, sample):
    sample.x[:, -1] = sample.x[:, 0] + sample.x[:, 1]


def _nearly_collinear(rng, sample):
    sample.x[:, -1] = sample.x[:, 0] + 1e-4 * rng.standard_normal(len(sample))


def _repeated_row(rng, sample):
    sample.x[1] = sample.x[0]


def _row_at_the_mean(rng, sample):
    sample.x[0] = sample.x[1:].mean(axis=0)


def _constant_response(rng, sample):
    sample.y[:, 0] = 0.7


def _exact_fit(rng, sample):
    sample.y[:] = sample.x[:, :1] - sample.x[:, 1:2]


TROUBLES = {"none": lambda rng, sample: None} | {
    spoil.__name__[1:]: spoil
    for spoil in [
        _weights,
        _zero_weights,
        _heavy_row,
        _offsets,
        _tiny_units,
        _graded,
        _outlier_in_x,
        _outlying_row,
        _outlier_in_y,
        _constant_column,
        _constant_in_one_fold,
        _summed_column,
        _nearly_collinear,
        _repeated_row,
        _row_at_the_mean,
        _constant_response,
        _exact_fit,
    ]
}


def troubled(trouble, rng, n, p, q=1):
    sample = plain(rng, n, p, q)
    TROUBLES[trouble](rng, sample)
    return sample


def spectra(rng, n, p):
    """Mixtures of five smooth bands with very little noise: ill conditioned, and closely fitted."""
    amounts = rng.random((n, 5))
    bands = np.exp(-((np.linspace(0, 1, p) - rng.random((5, 1))) ** 2) / 0.02)
    x = amounts @ bands + 1e-4 * rng.standard_normal((n, p))
    return sample_of(x, amounts[:, 0] + 1e-3 * rng.standard_normal(n))


@st.composite
def samples(draw, responses=1, wide=True):
    rng, p = np.random.default_rng(draw(seeds)), draw(st.integers(1, 8))
    n = draw(st.integers(3 if wide else p + 3, 30))
    return plain(rng, n, p, draw(st.integers(1, responses)))


def centred(sample, scale=False):
    x, y = sample.x - sample.x.mean(axis=0), sample.y - sample.y.mean(axis=0)
    return x / (x.std(axis=0, ddof=1) if scale else 1), y


def latent(rng, n, p, q=1):
    """A few fading factors under noise, whose own singular values lie close together."""
    factors = rng.standard_normal((n, 6)) * 0.7 ** np.arange(6)
    x = factors @ rng.standard_normal((6, p)) + 0.3 * rng.standard_normal((n, p)) + 5
    return sample_of(x, factors @ rng.standard_normal((6, q)) + 0.2 * rng.standard_normal((n, q)))
