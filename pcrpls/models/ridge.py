"""`ridge`."""

from __future__ import annotations

from typing import Any, ClassVar, Unpack

from numpy.typing import ArrayLike

from pcrpls.methods.penalised.glmnet import GlmnetRidge
from pcrpls.methods.penalised.ridge import RidgeSolver
from pcrpls.models.base import documented
from pcrpls.models.options import FIT_PARAMETERS, FitOptions, Options
from pcrpls.models.penalised import CONVENTION, Convention, PenalisedModel
from pcrpls.resampling.segments import shuffled, shuffled_as_glmnet
from pcrpls.results.ridge import RidgeResults


@documented()
class Ridge(PenalisedModel):
    """Ridge regression, in statsmodels' form. See `ridge`.

    Parameters
    ----------
    {data}

    Examples
    --------
    >>> from pcrpls import Ridge, datasets
    >>> round(Ridge("y ~ .", datasets.load("cement")).fit(df=2.5).df, 8)
    2.5
    """

    _function = "ridge"
    _conventions: ClassVar = {
        "textbook": Convention(RidgeSolver, "LOO", shuffled, several_responses=True),
        "glmnet": Convention(GlmnetRidge, "CV", shuffled_as_glmnet),
    }

    def fit(
        self,
        *,
        lam: ArrayLike | None = None,
        df: ArrayLike | None = None,
        convention: str = "textbook",
        **options: Unpack[FitOptions],
    ) -> RidgeResults:
        """Fit the model. The keywords are those of `ridge`."""
        return self._fit(RidgeResults, lam, df, convention, options)


@documented(convention=CONVENTION, fit=FIT_PARAMETERS)
def ridge(
    formula: str,
    data: Any,
    *,
    lam: ArrayLike | None = None,
    df: ArrayLike | None = None,
    convention: str = "textbook",
    **options: Unpack[Options],
) -> RidgeResults:
    """Minimise RSS + lam * sum(b^2), on columns that are scaled unless ``scale=False``.

    Given one value, the fit stands there. Otherwise it stands at the least validation error:
    by default that of leave-one-out, in closed form.

    Parameters
    ----------
    {data}
    lam : float or list, optional
        The penalty, or the path in the order given. By default, 100 values evenly spaced in
        logarithm, from 1000 times the largest eigenvalue of X'X to a thousandth of the least.
    df : float or list, optional
        Effective degrees of freedom, in place of `lam`. They are turned into lam on all rows,
        and that lam is held fixed across folds.
    {convention}
    {fit}

    Returns
    -------
    RidgeResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.4.1.

    Examples
    --------
    >>> from pcrpls import datasets, ridge
    >>> fit = ridge("Salary ~ .", datasets.load("Hitters"), lam=11497.57, convention="glmnet")
    >>> round(float(fit.params["(Intercept)"]), 1)
    407.4
    """
    fit: RidgeResults = Ridge._fitted(
        formula, data, lam=lam, df=df, convention=convention, **options
    )
    return fit
