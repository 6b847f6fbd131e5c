"""The statistics of an additive model: its degrees of freedom, scale, likelihood and tests."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.methods.regression.families import FAMILIES
from pcrpls.methods.smoothing.additive import significance
from pcrpls.methods.smoothing.additive.criteria import REML
from pcrpls.methods.smoothing.additive.fitting import inverse_root
from pcrpls.methods.smoothing.additive.likelihood import VARIANCE_POWERS, Working
from pcrpls.methods.smoothing.additive.method import AdditiveFit, AdditivePredictor
from pcrpls.methods.smoothing.additive.significance import TermTest


@dataclass(frozen=True, eq=False)
class SmoothTable:
    """An entry for each smooth. `pattern` is the p-value of what its basis left unfitted."""

    edf: Floats
    ref_df: Floats
    statistic: Floats
    pvalue: Floats
    pattern: Floats


@dataclass(frozen=True, eq=False)
class AdditiveEstimate:
    """A fit with its statistics, none of which grows with the rows.

    With F the matrix that shrinks the unpenalised coefficients, `edf` is its trace and `ref_df`
    that of 2F - F^2. `aic_df` allows for the choice of `sp` under REML. `score` is the value of
    the `criterion`. `unexplained` is the variance of the residuals over that of the response.
    An `exact` fit has no residual but rounding, and one `at_limit` has means at the link's end.
    """

    predictor: AdditivePredictor
    sp: Floats
    table: SmoothTable
    criterion: str
    score: float
    scale: float
    deviance: float
    pearson: float
    unexplained: float
    log_likelihood: float
    edf: float
    ref_df: float
    aic_df: float
    converged: bool
    exact: bool
    at_limit: bool


def estimate(fit: AdditiveFit) -> AdditiveEstimate:
    likelihood, solution = fit.rows.likelihood, fit.best.solution.expected
    family, response, edf = FAMILIES[likelihood.family], likelihood.response, solution.edf.sum()
    working = fit.rows.at(solution.coef)
    pearson = float(response.w @ ((response.y - working.mu) ** 2 / working.variance))
    scale = _fletcher_scale(working, pearson, len(fit.x) - edf) if family.free_dispersion else 1.0
    exact = family.free_dispersion and pearson <= 1e-26 * (working.fisher @ working.eta**2)
    shrunk = solution.inverse * solution.penalty
    ref_df = 1 - (shrunk * shrunk.T).sum(axis=1)

    aic_df, likelihood_scale = edf, scale
    if isinstance(fit.criterion, REML) and scale > 0:
        likelihood_scale = fit.criterion.scale(fit.best.solution)[0]
        aic_df = min(edf + _choice_df(fit, scale), ref_df.sum())
    log_likelihood = np.nan
    if family.log_likelihood is not None:
        is_gaussian = likelihood.family == "gaussian"
        spread = working.deviance if is_gaussian else likelihood_scale * response.w.sum()
        with np.errstate(all="ignore"):
            log_likelihood = family.log_likelihood(response, working.mu, np.float64(spread))

    sp = fit.matrix.sp.copy()
    sp[np.isnan(sp)] = np.exp(fit.best.log_sp)
    return AdditiveEstimate(
        fit.predictor,
        sp,
        _table(fit, working, ref_df, np.nan if exact else scale),
        type(fit.criterion).__name__,
        fit.criterion.reported(fit.best.value),
        scale,
        working.deviance,
        pearson,
        response.unexplained(working.mu),
        log_likelihood,
        float(edf),
        float(ref_df.sum()),
        float(aic_df),
        fit.best.converged and solution.converged,
        bool(exact),
        family.counts and any(np.abs(working.mu - end).min() < 1e-8 for end in family.bounds),
    )


def _fletcher_scale(working: Working, pearson: float, df_resid: float) -> float:
    """Pearson's estimate, with Fletcher's (2012) correction for a skewed response."""
    y, mu = working.likelihood.response.y, working.mu
    a, b = VARIANCE_POWERS[working.likelihood.family]
    skew = np.mean((y - mu) * ((a / mu if a else 0) - (b / (1 - mu) if b else 0)))
    return float(pearson / df_resid / (1 + max(float(skew), -0.9))) if df_resid > 1e-6 else np.nan


def _choice_df(fit: AdditiveFit, scale: float) -> float:
    """The degrees of freedom that choosing sp uses (Wood, Pya and Säfken, 2016)."""
    matrix, best, solution = fit.matrix, fit.best, fit.best.solution.expected
    if best.hessian is None:
        return 0.0
    each = np.exp(best.log_sp)[:, None] * matrix.penalties[np.isnan(matrix.sp)]
    moves = -(each * solution.coef) @ best.solution.inverse
    curvatures, axes = np.linalg.eigh(best.hessian / 2)
    # An sp at infinity has no curvature, and no effect on the fit either.
    variances = divide_or_zero(curvatures > 1e-7, curvatures)
    of_coef = (axes * variances @ axes.T) * (moves @ solution.quadratic.information @ moves.T)

    # The second part is how the triangular root of the reported covariance moves.
    root = inverse_root(solution.factor)
    root = root @ scipy.linalg.rq(matrix.to_coef @ root, mode="economic")[1].T
    fitted = np.eye(len(root)) - (root.T * solution.penalty) @ root
    of_root = 0.0
    # A prior variance of 10 for log sp gives mgcv's numbers.
    for penalty, curvature in zip(axes.T @ each, np.maximum(curvatures, 0) + 0.1, strict=True):
        change = np.triu((root.T * penalty) @ root)
        change[np.diag_indices(len(root))] /= 2
        of_root += float((fitted @ change * change).sum() / curvature)
    return float(of_coef.sum() / scale + of_root)


def _table(fit: AdditiveFit, working: Working, ref_df: Floats, scale: float) -> SmoothTable:
    solution, root_w = fit.best.solution.expected, np.sqrt(working.fisher)
    is_free = FAMILIES[working.likelihood.family].free_dispersion
    df_resid = max(round(len(fit.x) - solution.edf.sum()), 1) if is_free else None
    residuals = divide_or_zero(working.score, root_w)
    table = np.full((len(fit.matrix.smooths), 5), np.nan)
    for j, (smooth, row) in enumerate(zip(fit.matrix.smooths, table, strict=True)):
        own = fit.matrix.owner == j
        row[:2] = np.maximum([solution.edf[own].sum(), ref_df[own].sum()], 0)
        if scale > 0 and row[0] > 1e-13:
            test = _test(fit, j, row[1], scale, df_resid)
            row[1:4] = test.df, test.statistic / (test.df or 1 if is_free else 1), test.pvalue
        if scale > 0 and smooth.basis.has_constant:
            inputs, by = smooth.term.inputs(fit.x), root_w * smooth.multiplier(fit.x)
            row[4] = significance.leftover_pattern(inputs, smooth.size, residuals, by)
    return SmoothTable(*table.T)


def _test(fit: AdditiveFit, j: int, ref_df: float, scale: float, df_resid: int | None) -> TermTest:
    matrix, solution, place = fit.matrix, fit.best.solution.expected, fit.predictor.slices[j]
    own = matrix.owner == j
    if solution.penalty[own].all():
        effects = [k for k, smooth in enumerate(matrix.smooths) if not smooth.basis.has_constant]
        random = np.isin(matrix.owner, effects) & (solution.penalty > 0) & ~own
        return significance.variance_test(own, random, solution, scale, df_resid)
    # The triangle of the smooth's weighted columns, as they are reported.
    values, vectors = np.linalg.eigh(solution.quadratic.information[np.ix_(own, own)])
    from_coef = np.linalg.pinv(matrix.to_coef[place][:, own])
    r = np.linalg.qr((vectors * np.sqrt(np.abs(values))).T @ from_coef, mode="r")
    root = r @ fit.predictor.root[place] * np.sqrt(scale)
    return significance.wald_test(r @ fit.predictor.coef[place], root, ref_df, df_resid)
