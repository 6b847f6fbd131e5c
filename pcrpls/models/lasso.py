"""`lasso`."""

from __future__ import annotations

from typing import Any, ClassVar, Unpack

from numpy.typing import ArrayLike

from pcrpls.methods.penalised.glmnet import GlmnetLasso
from pcrpls.methods.penalised.lasso import LassoSolver
from pcrpls.models.base import documented
from pcrpls.models.options import FIT_PARAMETERS, FitOptions, Options
from pcrpls.models.penalised import CONVENTION, Convention, PenalisedModel
from pcrpls.resampling.segments import shuffled, shuffled_as_glmnet
from pcrpls.results.lasso import LassoResults


@documented()
class Lasso(PenalisedModel):
    """The lasso, in statsmodels' form. See `lasso`.

    Parameters
    ----------
    {data}

    Examples
    --------
    >>> from pcrpls import Lasso, datasets
    >>> round(Lasso("y ~ .", datasets.load("cement")).fit(fraction=0.5).fraction, 8)
    0.5
    """

    _function = "lasso"
    _takes_several_responses = False
    _conventions: ClassVar = {
        "textbook": Convention(LassoSolver, "CV", shuffled),
        "glmnet": Convention(GlmnetLasso, "CV", shuffled_as_glmnet),
    }

    def fit(
        self,
        *,
        lam: ArrayLike | None = None,
        fraction: ArrayLike | None = None,
        convention: str = "textbook",
        **options: Unpack[FitOptions],
    ) -> LassoResults:
        """Fit the model. The keywords are those of `lasso`."""
        return self._fit(LassoResults, lam, fraction, convention, options)


@documented(convention=CONVENTION, fit=FIT_PARAMETERS)
def lasso(
    formula: str,
    data: Any,
    *,
    lam: ArrayLike | None = None,
    fraction: ArrayLike | None = None,
    convention: str = "textbook",
    **options: Unpack[Options],
) -> LassoResults:
    """Minimise RSS/2 + lam * sum(|b|), on columns that are scaled unless ``scale=False``.

    The path is exact. Given one value, the fit stands there. Otherwise it stands at the least
    validation error: by default that of 10 random segments.

    Parameters
    ----------
    {data}
    lam : float or list, optional
        The penalty, or the path in the order given. By default, 100 values evenly spaced in
        logarithm, from where the first column joins to a ten-thousandth of that.
    fraction : float or list, optional
        The L1 norm of the slopes over that at lam = 0, in place of `lam`. The fraction is held
        fixed across folds, as in R's cv.lars.
    {convention}
    {fit}

    Returns
    -------
    LassoResults

    References
    ----------
    Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning, section 3.4.2.

    Examples
    --------
    >>> from pcrpls import datasets, lasso
    >>> prostate = datasets.load("prostate")
    >>> lasso("lpsa ~ . - train", prostate, subset="train", fraction=0.375).variables
    ['lcavol', 'lweight', 'lbph', 'svi']
    """
    fit: LassoResults = Lasso._fitted(
        formula, data, lam=lam, fraction=fraction, convention=convention, **options
    )
    return fit
