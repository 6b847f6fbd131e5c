from dataclasses import replace

import numpy as np
from hypothesis import given

from pcrpls.linalg.problem import Problem
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.regression.ols import least_squares
from tests.linalg.cases import centred, plain, samples, scalings, seeds
from tests.support import assert_close


@given(samples(responses=3, wide=False), scalings, seeds)
def test_it_is_weighted_least_squares(sample, scaling, seed):
    weights = np.random.default_rng(seed).uniform(0.1, 5, len(sample))
    fit = least_squares(Problem.of(replace(sample, weights=weights), scaling))
    root, p = np.sqrt(weights / weights.mean())[:, None], sample.x.shape[1]
    design = root * np.column_stack([sample.x, np.ones((len(sample), int(scaling.center)))])
    coef = np.linalg.lstsq(design, root * sample.y)[0]
    residuals = root * sample.y - design @ coef
    assert_close(fit.coef, coef[:p], 1e-11)
    assert_close(fit.residual_products, residuals.T @ residuals, 1e-11)
    assert_close(fit.root @ fit.root.T, np.linalg.inv(design.T @ design)[:p, :p], 1e-10)


def test_the_later_of_dependent_columns_is_aliased():
    sample = plain(np.random.default_rng(0), 20, 5)
    sample.x[:, 2], sample.x[:, 3] = sample.x[:, 0] - sample.x[:, 1], 0.7
    fit = least_squares(Problem.of(sample, Scaling()))
    x, y = centred(sample)
    assert fit.kept.tolist() == [True, True, False, False, True]
    assert not fit.coef[0, ~fit.kept].any()
    assert_close(fit.coef[0, fit.kept], np.linalg.lstsq(x[:, fit.kept], y)[0], 1e-12)
