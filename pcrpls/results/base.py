"""What every fitted model offers its user, whatever its method."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import pandas as pd

from pcrpls.data.table import is_partitioned
from pcrpls.errors import PcrplsError, check_magnitude, one_of
from pcrpls.formula.source import FROM_R
from pcrpls.partitioned.passes import lazily
from pcrpls.rcode.script import Script, no_call
from pcrpls.resampling.rrandom import RRandom
from pcrpls.results.page import Page
from pcrpls.results.r_spellings import our_spelling
from pcrpls.results.state import ByResponse, State
from pcrpls.results.stats.bootstrap import Bootstrap, bootstrap
from pcrpls.results.stats.performance import performance
from pcrpls.results.stats.permutation import PermutationTest, permutation_test
from pcrpls.results.tidy import augment_table, glance_table, tidy_table
from pcrpls.results.update import update
from pcrpls.results.views.kinds import View, chart_of
from pcrpls.tables.summary import Summary, styled

S = TypeVar("S", bound=State, covariant=True)


class ModelNames(NamedTuple):
    """What statsmodels' own tools look for under `fit.model`."""

    formula: str
    endog_names: str
    exog_names: list[str]


class Results(Generic[S]):
    """A fitted model. It never changes: methods that move it return a new one."""

    # A subclass names its summary, its plots in `_views`, and the writer of its R code.
    _page: ClassVar[type[Page[Any]]] = Page
    _r_writer: ClassVar[Callable[[Any, Script], str] | None] = None

    def __init__(self, state: S) -> None:
        self._state = state

    def __repr__(self) -> str:
        state = self._state
        where = f", {state.where}" * state.has_path
        return f"<{state.title}: {state.source.call.formula}, {self.nobs} rows{where}>"

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if not name.startswith("_")]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # Python comes here also when a property raised an AttributeError, which must show.
            if hasattr(type(self), name):
                return object.__getattribute__(self, name)
            known = [] if name.startswith("_") else dir(self)
            raise AttributeError(f"this fit has no attribute {name!r}.{our_spelling(name, known)}")

    @staticmethod
    def _views() -> Sequence[View]:
        """The plots, the most useful first. They load matplotlib, so they are imported on use."""
        from pcrpls.results.views.rows import predicted, residuals

        return predicted, residuals

    def _without_rows(self) -> Self:
        return type(self)(self._state.without_rows())

    def summary(
        self, full: bool = False, *, digits: int | None = None, stars: bool = False
    ) -> Summary:
        """The fit as a page: its rows and settings, its tables, and notes.

        Parameters
        ----------
        full : bool
            List every point, coefficient and response, however many there are.
        digits : int, optional
            The significant digits of each number, in place of 4. CSV always has them all.
        stars : bool
            Mark the p-values with R's stars.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> page = plsr("y ~ .", datasets.load("cement"), validation="LOO").summary()
        >>> "adjCV" in page.as_markdown()
        True
        """
        return styled(self._page(self._state, full).summary(), digits, stars)

    def predict(self, newdata: Any = None) -> ByResponse:
        """Predict one value for each row, in order: NaN where a predictor is missing.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            A table with the formula's predictors. By default, the training rows. A Dask
            DataFrame gives a Dask result, which is computed when asked for.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> fit = plsr("octane ~ NIR", gasoline[:50], ncomp=2)
        >>> fit.predict(gasoline[50:53]).round(2).tolist()
        [87.94, 87.25, 88.16]
        """
        if is_partitioned(newdata) and self._state.responses:
            return lazily(self.predict, newdata, self._state.responses)
        return self._state.by_response(*self._state.predictions(newdata))

    def performance(self, test: Any = None) -> pd.DataFrame:
        """The figures of merit on the training rows, on held-out rows, and on a test set.

        With e = measured - predicted, `bias` is the mean of e, `sep` its standard deviation, and
        `rmse` the root of the mean of its square. `r2` is measured about those rows' own mean.
        `slope` is that of predicted on measured, and `rpd` is the response's standard deviation
        over `sep`. Programs differ in these definitions. A weighted fit takes weighted means
        over its own rows.

        Parameters
        ----------
        test : DataFrame or dict, optional
            Rows with the response and the predictors. Incomplete ones are left out.

        Returns
        -------
        DataFrame
            The rows "calibration", "validation" and "test", as far as they exist. A classifier
            has the columns `n`, `error` and `balanced_error`. Several responses add a first
            level to the index.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> gasoline = datasets.load("gasoline")
        >>> fit = plsr("octane ~ NIR", gasoline[:50], ncomp=2, validation="LOO")
        >>> fit.performance(gasoline[50:])["rmse"].round(4).to_dict()
        {'calibration': 0.2688, 'validation': 0.2966, 'test': 0.2445}
        """
        return performance(self._state, test)

    def fit(self) -> Self:
        """Return this fit, so that statsmodels' ``ols(...).fit()`` works too.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("y ~ .", datasets.load("cement")).fit().nobs
        13
        """
        return self

    def update(
        self, formula: str | None = None, *, data: Any = None, exclude: Any = None, **keywords: Any
    ) -> Self:
        """Make the same call again, with some changes.

        The new fit stands where that call puts it, even if this one was moved by `at` or `select`.

        Parameters
        ----------
        formula : str, optional
            As in R, a dot stands for what is there now: ``". ~ . - Age"`` or ``"log(.) ~ ."``.
        data : DataFrame or dict, optional
            Another table. By default the fit's own, of which a saved fit holds the columns it read.
        exclude : list, optional
            Row labels. Every row with one of them is left out, in addition to those that are left
            out already, and the summary names them.
        **keywords
            Any keyword of the model's function. None restores its default.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> fit = ols("y ~ .", datasets.load("cement")).update(". ~ . - x3", exclude=[7])
        >>> fit.model.formula, fit.nobs
        ('y ~ x1 + x2 + x4', 12)
        """
        fit: Self = recording(*update(self._state, formula, data, exclude, keywords))
        return fit

    def bootstrap(self, nboot: int = 1000, *, seed: int | RRandom = 1) -> Bootstrap:
        """Refit a linear model or a glm on samples of its rows, drawn with replacement.

        The tuning values stay as they are, and so do bases such as those of `poly` and `ns`. A
        sample that loses a factor's level or a column's rank is counted in a warning.

        Parameters
        ----------
        nboot : int
            The number of samples.
        seed : int or RRandom
            Acts as R's `set.seed` just before `boot::boot`, and draws the same rows.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> ols("mpg ~ horsepower", datasets.load("Auto")).bootstrap().bse.round(3).tolist()
        [0.844, 0.007]
        """
        return bootstrap(self._state, nboot, seed)

    def tidy(self) -> pd.DataFrame:
        """A row for each coefficient, under the column names of R's broom.

        Standard errors and tests are there only for the methods whose own are valid.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> list(ols("y ~ x1", datasets.load("cement")).tidy())
        ['term', 'estimate', 'std.error', 'statistic', 'p.value']
        """
        return tidy_table(self._state)

    def glance(self) -> pd.DataFrame:
        """The fit's statistics and tuning values in one row, or one for each response, as in broom.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> pcr("y ~ .", datasets.load("cement"), ncomp=2).glance().round(3)
           ncomp  r.squared  nobs
        0      2      0.954    13
        """
        return glance_table(self._state)

    def augment(self, newdata: Any = None) -> pd.DataFrame:
        """The rows, with ``.fitted``, ``.resid`` and what else the method knows, as in broom.

        Parameters
        ----------
        newdata : DataFrame or dict, optional
            By default, the formula's columns on the training rows.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> list(pcr("y ~ x1 + x2", datasets.load("cement"), ncomp=1).augment())
        ['y', 'x1', 'x2', '.fitted', '.resid']
        """
        return augment_table(self._state, newdata)

    def permutation_test(self, nperm: int = 999, *, seed: int | RRandom = 1) -> PermutationTest:
        """Test whether a validated fit predicts better than it would a shuffled response.

        Each shuffle is validated in the same folds. If a rule chose this fit's point, it chooses
        again for each. Sets of replicates move as wholes, weights and offsets move with their
        responses, and stratified folds are shuffled each within itself.

        Parameters
        ----------
        nperm : int
            The number of shuffles. The least possible p-value is 1 / (1 + nperm).
        seed : int or RRandom
            Sets the shuffles.

        Examples
        --------
        >>> from pcrpls import datasets, plsr
        >>> plsr("octane ~ NIR", datasets.load("gasoline"), max_ncomp=5).permutation_test().pvalue
        0.001
        """
        return permutation_test(self._state, nperm, seed)

    def r_code(self) -> str:
        """R code that makes the same fit, from a data frame that holds the same table.

        Examples
        --------
        >>> from pcrpls import datasets, ols
        >>> "lm(" in ols("y ~ x1 + x2", datasets.load("cement")).r_code()
        True
        """
        self._state.check_as_fitted("r_code()")
        source, write = self._state.source, type(self)._r_writer
        if FROM_R in source.call.options:
            raise PcrplsError(
                "this fit was read from an R object. In R, that has its call as $call."
            )
        if write is None:
            raise no_call(self._state.title.lower())
        return write(self._state, Script(source))

    def plot(self, kind: str | None = None, ax: Any = None, **options: Any) -> Any:
        """Draw the fit with matplotlib, and return the axes: an array of them for several panels.

        Parameters
        ----------
        kind : str, optional
            "validation", "criterion", "coefficients", "path", "shrinkage", "predicted",
            "residuals" or "curve"; for components also "scores", "loadings",
            "correlation-loadings", "biplot", "vip", "selectivity" and "influence"; "surface" for
            continuum regression; "subsets" and "variables" for subsets; "qq", "scale-location",
            "leverage" and the panels "diagnostics" and "terms" for regressions; "confusion" and
            "roc" for classes; "s" for orthogonal PLS. By default, the most useful one for this fit.
        ax : Axes, optional
            Where to draw. A second plot on the same axes takes the next colour. For several
            panels, as many Axes.
        **options
            Those of the kind, such as ``x="df"``, ``comps=(1, 3)``, ``color="column"``,
            ``response="name"``, ``newdata=table`` or ``label="text"``. See docs/plots.md.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from pcrpls import datasets, plsr
        >>> fit = plsr("octane ~ NIR", datasets.load("gasoline"), ncomp=3)
        >>> fit.plot("loadings", Figure().add_subplot()).get_xlabel()
        'Wavelength (nm)'
        """
        return chart_of(self._state, self._views(), kind, options).draw(ax)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        notes: str | Sequence[str] | None = None,
        test: Any = None,
    ) -> None:
        """Write one self-contained HTML page for a reader who did not make the fit.

        It has the samples used and left out, the method in words, the figures of merit, a
        calibration's outliers by name, and the plots. The summary, call, seed and versions follow.

        Parameters
        ----------
        path : str or path
            The file to write. One that exists is replaced.
        title : str, optional
            The page's heading. By default, the method's name.
        notes : str or list of str, optional
            Plain text to go under the heading, with a paragraph for each line.
        test : DataFrame or dict, optional
            Rows with the response and the predictors, which get figures and plots of their own.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from pcrpls import datasets, ols
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     page = pathlib.Path(folder, "fit.html")
        ...     ols("y ~ x1 + x2", datasets.load("cement")).report(page)
        ...     "<h2>Plots</h2>" in page.read_text("utf-8")
        True
        """
        from pcrpls.results.report import write_report

        write_report(self._page(self._state, False), self._views(), path, title, notes, test)

    @property
    def nobs(self) -> int:
        """The number of rows used. As in R, those of weight zero do not count."""
        return self._state.nobs

    @property
    def model(self) -> ModelNames:
        """The formula, and the names of the response and of the coefficients."""
        design = self._state.design
        return ModelNames(design.formula, ", ".join(design.responses), self._state.param_names)


class PathResults(Results[S]):
    """A fit with a tuning parameter, standing at one point of its path."""

    def at(self, value: int | None = None, /, **where: float) -> Self:
        """The same fit, standing at another point of its path. Nothing is refitted.

        Parameters
        ----------
        value : int, optional
            A number of components, or a subset's size.
        **where
            The point by name, such as ``lam=2`` or ``gamma=0.5, ncomp=2``.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> pcr("y ~ .", datasets.load("cement")).at(2).ncomp
        2
        """
        parameters = self._state.method.parameters
        if not parameters:
            raise PcrplsError("this fit has no tuning parameter, and so no other point.")
        if value is not None:
            counts = [p.name for p in parameters if p.whole and p.name not in where]
            if not counts:
                raise PcrplsError(
                    f"say what {value!r} is, as in at({parameters[0].name}={value!r})."
                )
            where = {**where, counts[0]: value}
        if not where:
            raise PcrplsError(f"say where to stand, as in at({parameters[-1].name}=2).")
        for name, number in where.items():
            check_magnitude(name, number)
        return type(self)(self._state.moved(self._state.locate(where)))

    def select(self, rule: str = "min", **settings: Any) -> Self:
        """The same fit, standing where a rule chooses. Nothing is refitted.

        Parameters
        ----------
        rule : str
            "min" is the least validation error. "onesigma" and "randomization" (R's selectNcomp)
            and "one-se" (ESL's and glmnet's) take the simplest fit that is about as good. Some
            methods also have "aic", "bic", "cp", "adjr2" or "gcv".
        **settings
            For "randomization": `nperm` (999) draws, the level `alpha` (0.01), and `seed` (1),
            which acts as R's `set.seed` just before `selectNcomp`.

        Examples
        --------
        >>> from pcrpls import datasets, pcr
        >>> fit = pcr("Salary ~ .", datasets.load("Hitters"), scale=True, validation="CV", seed=2)
        >>> fit.ncomp, fit.select("onesigma").ncomp
        (18, 1)
        """
        known = self._state.selection_rules()
        rule = one_of("rule", rule, known)
        for name in settings.keys() - inspect.signature(known[rule][0]).parameters.keys():
            raise TypeError(f"select({rule!r}) has no keyword {name!r}.")
        return type(self)(self._state.selected(rule, **settings))


def state_of(fit: Results[S]) -> S:
    """A fit's state, for the code that takes fits of any kind."""
    return fit._state


def recording(fit: Any, record: Mapping[str, Any]) -> Any:
    """The fit, with these entries in the record of its call."""
    state = state_of(fit)
    source = replace(state.source, call=replace(state.source.call, **record))
    return type(fit)(replace(state, source=source)) if any(record.values()) else fit


def without_rows(fit: Results[S]) -> Results[S]:
    """The fit with nothing that grows with its rows, but with all that prediction needs."""
    return fit._without_rows()
