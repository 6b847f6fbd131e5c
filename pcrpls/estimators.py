"""The methods as scikit-learn estimators, on arrays. They take the functions' own keywords."""

# scikit-learn calls the predictors X.
# ruff: noqa: N803

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from pcrpls.arrays import Floats
from pcrpls.errors import PcrplsError, one_of, warn
from pcrpls.linalg.sample import Sample
from pcrpls.models.classes.model import plsda
from pcrpls.models.components.model import pcr, plsr
from pcrpls.models.continuum.model import continuum
from pcrpls.models.smoothing.spline import smooth_spline
from pcrpls.results.base import state_of, without_rows

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        RegressorMixin,
        TransformerMixin,
    )
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'pcrpls.estimators needs scikit-learn 1.6 or later: pip install "pcrpls[sklearn]".'
    ) from error

__all__ = [
    "ContinuumRegressor",
    "PCRRegressor",
    "PLSDAClassifier",
    "PLSRegressor",
    "SmoothSplineRegressor",
]


class _Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Checks arrays as scikit-learn does, and hands them to one of the package's functions."""

    _several_responses: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self._several_responses
        return tags

    def _training_rows(self, x: ArrayLike, y: ArrayLike) -> dict[str, Floats]:
        x, y = validate_data(self, x, y, dtype=float, multi_output=self._several_responses)
        return {"X": np.asarray(x), "y": check_array(y, dtype=float, ensure_2d=False)}


def _new_rows(estimator: Any, x: ArrayLike) -> Floats:
    check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, x, dtype=float, reset=False))


def _weights(given: ArrayLike | None, rows: int) -> Floats | None:
    if given is None:
        return None
    # A formula would drop a row whose weight is missing. Here that is an error, as for X.
    values = np.full(rows, given) if np.isscalar(given) else given
    return np.asarray(check_array(values, dtype=float, ensure_2d=False, input_name="sample_weight"))


class _ComponentRegressor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Regressor):  # type: ignore[misc]
    """Keeps the coefficients and components where the fit stands, and none of the rows."""

    _function: ClassVar[Callable[..., Any]]
    _chosen: ClassVar[tuple[str, ...]] = ("ncomp",)
    coef_layout: str | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` (rows, columns) and `y`, with a weight for each row if any are given."""
        rows = self._training_rows(X, y)
        weights = _weights(sample_weight, len(rows["y"]))
        keywords = self.get_params()
        if (layout := keywords.pop("coef_layout", None)) is not None:
            one_of("coef_layout", layout, ["targets", "features"])
        fit = type(self)._function("y ~ X", rows, weights=weights, **keywords)
        params = np.array(fit.params).reshape(-1, *rows["y"].shape[1:])
        self.intercept_, self._slopes = params[0], params[1:]
        x, y = rows["X"], rows["y"].reshape(len(rows["X"]), -1)
        self._keep_components(fit, Sample(x, y, np.ones(len(x)) if weights is None else weights))
        for name in self._chosen:
            setattr(self, f"{name}_", getattr(fit, name))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The predictions for the rows of `X`, in the shape that `y` had."""
        return np.asarray(_new_rows(self, X) @ self._slopes + self.intercept_)

    def transform(self, X: ArrayLike) -> Floats:
        """The scores of the rows of `X` on the `ncomp_` components in use."""
        return np.asarray((_new_rows(self, X) - self.x_mean_) @ self.x_rotations_)

    @property
    def coef_(self) -> Floats:
        """The slopes in the data's units. With a 2-D `y`, `coef_layout` sets their shape."""
        check_is_fitted(self)
        if self.coef_layout is None and self._slopes.ndim == 2:
            warn(
                "coef_ has a row for each column of X, which is the transpose of what "
                "scikit-learn's tools, such as RFE, expect. Give coef_layout='targets' for "
                "scikit-learn's layout, or coef_layout='features' to keep this one."
            )
        return self._turned(self._slopes)

    @coef_.setter
    def coef_(self, values: ArrayLike) -> None:
        self._slopes = self._turned(np.asarray(values, float))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Version 0.1 pickled the slopes under their public name.
        super().__setstate__({"_slopes" if k == "coef_" else k: v for k, v in state.items()})

    def _turned(self, slopes: Floats) -> Floats:
        layout = one_of("coef_layout", self.coef_layout or "features", ["targets", "features"])
        return slopes.T if layout == "targets" else slopes

    def _keep_components(self, fit: Any, sample: Sample) -> None:
        origin, shift = sample.origin[: self.n_features_in_], sample.x_shift
        self.x_mean_ = origin + shift if self.center else np.zeros_like(shift)
        self.x_rotations_ = fit.projection.to_numpy()[:, : fit.ncomp].copy()
        self.x_rotations_ /= state_of(fit).x_scale[:, None]
        self._n_features_out = self.x_rotations_.shape[1]


class PCRRegressor(_ComponentRegressor):
    """Principal components regression, for scikit-learn.

    Parameters
    ----------
    ncomp : int, optional
        The number of components. By default all of them, or with `validation` the best number.
    scale, center, validation, segments, seed
        As in `pcrpls.pcr`.
    coef_layout : {"targets", "features"}, optional
        What the rows of `coef_` stand for if `y` is 2-D. scikit-learn's tools need "targets".
        Left unset, it acts as "features", and reading a 2-D `coef_` gives a warning.

    Attributes
    ----------
    intercept_ : float or array of (responses,)
    ncomp_ : int
        The number of components in use.
    x_mean_, x_rotations_ : arrays of (columns,) and (columns, components)
        `transform` gives ``(X - x_mean_) @ x_rotations_``.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> from pcrpls.estimators import PCRRegressor
    >>> cement = datasets.load("cement")
    >>> X, y = cement.drop(columns="y"), cement["y"]
    >>> PCRRegressor(ncomp=2, scale=True).fit(X, y).coef_.round(3).tolist()
    [0.789, 0.361, -0.596, -0.327]
    """

    _function = pcr
    _several_responses = True

    def __init__(
        self,
        ncomp: int | None = None,
        *,
        scale: bool | Literal["pareto"] = False,
        center: bool = True,
        validation: str | None = None,
        segments: Any = None,
        seed: int = 1,
        coef_layout: str | None = None,
    ) -> None:
        self.coef_layout = coef_layout
        self.ncomp, self.scale, self.center = ncomp, scale, center
        self.validation, self.segments, self.seed = validation, segments, seed


class PLSRegressor(_ComponentRegressor):
    """Partial least squares regression, for scikit-learn.

    Parameters
    ----------
    ncomp : int, optional
        The number of components. By default all of them, or with `validation` the best number.
    method, scale, center, validation, segments, seed
        As in `pcrpls.plsr`.
    coef_layout : {"targets", "features"}, optional
        As in `PCRRegressor`.

    Attributes
    ----------
    intercept_, ncomp_, x_mean_, x_rotations_
        As in `PCRRegressor`.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> from pcrpls.estimators import PLSRegressor
    >>> gasoline = datasets.load("gasoline")
    >>> X, y = gasoline.drop(columns="octane"), gasoline["octane"]
    >>> PLSRegressor(ncomp=2).fit(X[:50], y[:50]).predict(X[50:53]).round(2).tolist()
    [87.94, 87.25, 88.16]
    """

    _function = plsr
    _several_responses = True

    def __init__(
        self,
        ncomp: int | None = None,
        *,
        method: str | None = None,
        scale: bool | Literal["pareto"] = False,
        center: bool = True,
        validation: str | None = None,
        segments: Any = None,
        seed: int = 1,
        coef_layout: str | None = None,
    ) -> None:
        self.coef_layout = coef_layout
        self.ncomp, self.method, self.scale, self.center = ncomp, method, scale, center
        self.validation, self.segments, self.seed = validation, segments, seed


class PLSDAClassifier(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """PLS discriminant analysis, for scikit-learn.

    Parameters
    ----------
    ncomp : int, optional
        The number of components. By default it is chosen by stratified cross-validation.
    rule, prior, scale, validation, segments, seed
        As in `pcrpls.plsda`. `prior` is in the order of `classes_`.

    Attributes
    ----------
    classes_ : array
    ncomp_ : int
        The number of components in use.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> from pcrpls.estimators import PLSDAClassifier
    >>> oils = datasets.load("mayonnaise")
    >>> X, y = oils.filter(like="NIR"), oils["oil.type"]
    >>> PLSDAClassifier(ncomp=10).fit(X[:120], y[:120]).score(X[120:], y[120:])
    1.0
    """

    def __init__(
        self,
        ncomp: int | None = None,
        *,
        rule: str = "lda",
        prior: ArrayLike | None = None,
        scale: bool | Literal["pareto"] = False,
        validation: str | None = None,
        segments: Any = None,
        seed: int = 1,
    ) -> None:
        self.ncomp, self.rule, self.prior, self.scale = ncomp, rule, prior, scale
        self.validation, self.segments, self.seed = validation, segments, seed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to `X` (rows, columns) and the labels `y`."""
        x, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise PcrplsError(f"y has one class, {str(self.classes_[0])!r}, and needs two or more.")
        # As categories, the classes keep their order and are named in any error.
        named = pd.Categorical.from_codes(codes, pd.Index(self.classes_.astype(str)))
        keywords = self.get_params()
        if self.ncomp is not None:
            keywords["validation"] = self.validation or "none"
        fit = plsda("y ~ X", {"X": x, "y": named}, **keywords)
        self._state = state_of(without_rows(fit))
        self.ncomp_ = self._n_features_out = fit.ncomp
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The class of each row of `X`."""
        x = _new_rows(self, X)
        return self.classes_[self._state.discriminants(x).argmax(axis=1)]

    @available_if(lambda self: str(self.rule).casefold() == "lda")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each row's probability of each of `classes_`, under the rule "lda"."""
        x = _new_rows(self, X)
        return scipy.special.softmax(self._state.discriminants(x), axis=1)

    def transform(self, X: ArrayLike) -> Floats:
        """The scores of the rows of `X` on the `ncomp_` components in use."""
        x = _new_rows(self, X)
        return self._state.regression.scores_of(x)[:, : self.ncomp_]


class ContinuumRegressor(_ComponentRegressor):
    """Continuum regression of one response, for scikit-learn.

    Parameters
    ----------
    ncomp : int or None
        The number of factors. None chooses it by cross-validation.
    gamma : float, list of float or None
        From 0 (least squares), through 1 (PLS), to infinity (PCR). A list, or None for the
        default grid, chooses it by cross-validation.
    scale, center, validation, segments, seed
        As in `pcrpls.continuum`.

    Attributes
    ----------
    intercept_, ncomp_, x_mean_, x_rotations_
        As in `PCRRegressor`.
    gamma_ : float
        The gamma in use.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> from pcrpls.estimators import ContinuumRegressor
    >>> cement = datasets.load("cement")
    >>> ContinuumRegressor(gamma=0).fit(cement[["x1", "x2"]], cement["y"]).coef_.round(3).tolist()
    [1.468, 0.662]
    """

    _function = continuum
    _chosen = ("ncomp", "gamma")

    def __init__(
        self,
        ncomp: int | None = 1,
        *,
        gamma: ArrayLike | None = 0.5,
        scale: bool | Literal["pareto"] = False,
        center: bool = True,
        validation: str | None = None,
        segments: Any = None,
        seed: int = 1,
    ) -> None:
        self.ncomp, self.gamma, self.scale, self.center = ncomp, gamma, scale, center
        self.validation, self.segments, self.seed = validation, segments, seed


class SmoothSplineRegressor(_Regressor):
    """A cubic smoothing spline in one column, for scikit-learn.

    Parameters
    ----------
    df, lam, spar, criterion, all_knots, nknots
        As in `pcrpls.smooth_spline`. By default, generalised cross-validation sets the smoothing.

    Attributes
    ----------
    df_, lam_, spar_ : float
        The smoothing in use.

    Examples
    --------
    >>> from pcrpls import datasets
    >>> from pcrpls.estimators import SmoothSplineRegressor
    >>> wage = datasets.load("Wage")
    >>> model = SmoothSplineRegressor(df=16).fit(wage["age"], wage["wage"])
    >>> model.predict([20, 80]).round(1).tolist()
    [66.2, 88.6]
    """

    def __init__(
        self,
        df: float | None = None,
        *,
        lam: float | None = None,
        spar: float | None = None,
        criterion: str | None = None,
        all_knots: bool = False,
        nknots: int | None = None,
    ) -> None:
        self.df, self.lam, self.spar, self.criterion = df, lam, spar, criterion
        self.all_knots, self.nknots = all_knots, nknots

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X`, a vector or one column, and `y`, with weights if any are given."""
        rows = self._training_rows(_as_column(X), y)
        if (columns := rows["X"].shape[1]) > 1:
            raise PcrplsError(f"a smoothing spline takes one column, and X has {columns}.")
        weights = _weights(sample_weight, len(rows["y"]))
        fit = smooth_spline("y ~ X", rows, weights=weights, **self.get_params())
        self.df_, self.lam_, self.spar_ = fit.df, fit.lam, fit.spar
        self._curve = state_of(fit).smooth.curve
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The curve at `X`. Beyond the training data it is a straight line."""
        x = _new_rows(self, _as_column(X))[:, 0]
        return self._curve(x)


def _as_column(x: ArrayLike) -> ArrayLike:
    return np.reshape(np.asarray(x), (-1, 1)) if np.ndim(x) == 1 else x
