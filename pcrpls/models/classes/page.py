"""The summary of a classifier."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from pcrpls.models.classes.confusion import class_figures, class_rates
from pcrpls.models.classes.state import ClassState
from pcrpls.models.components.outliers import outlier_summary
from pcrpls.results.page import LinearPage, PathColumn, PathPage
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Table

# With more classes the summary gives their rates alone, unless the full one is asked for.
_MOST_COLUMNS = 12
_MOST_IMPORTANT = 10
_RULES = {
    "lda": "LDA of the scores",
    "max": "greatest predicted indicator",
    "centroid": "nearest mean score",
}


AnyClasses = TypeVar("AnyClasses", bound=ClassState, covariant=True)


class ClassPage(PathPage[AnyClasses]):
    """The confusion table first, then the errors along the path, and the columns that matter."""

    def method_facts(self) -> list[tuple[str, Cell]]:
        method = self.state.classifier
        facts = [*self.column_facts(), ("Classes", method.classes), ("Rule", _RULES[method.rule])]
        if method.prior:
            facts.append(("Prior", ", ".join(f"{share:.3g}" for share in method.prior)))
        return facts

    def scaling_in_words(self) -> list[str]:
        return LinearPage(self.state.regression, self.full).scaling_in_words()

    def outliers(self, test: Any) -> Summary | None:
        return outlier_summary(self.state.regression, test)

    def path_tables(self) -> list[Table]:
        state, columns = self.state, self.training_columns()
        if state.validation is None:
            return [self.confusion_table(), self.path_table("Error rates", columns)]
        held_out = [
            PathColumn("CV balanced", state.validation.mean[:, 0], ".4f"),
            PathColumn("SE", state.validation.se[:, 0], ".4f"),
            PathColumn("CV overall", state.more_losses["error"].mean[:, 0], ".4f"),
        ]
        return [self.confusion_table(), self.path_table("Error rates", [*held_out, *columns])]

    def confusion_table(self) -> Table:
        (table, which), names = self.state.confusion(None), list(map(str, self.state.classes))
        shown = len(names) if self.full or len(names) <= _MOST_COLUMNS else 0
        rows: list[list[Cell]] = [
            [name, *counts[:shown].tolist(), int(counts.sum()), *map(float, rates)]
            for name, counts, *rates in zip(names, table, *class_rates(table), strict=True)
        ]
        header = ["", *names[:shown], "n", "sensitivity", "specificity"]
        title = f"Confusion, {which} (true classes in rows)"
        return Table(title, header, rows, [""] * (shown + 2) + [".3f"] * 2)

    def training_columns(self) -> list[PathColumn]:
        state = self.state
        errors = [class_figures(table, 0)["error"][0] for table in state.training_confusion]
        explained = state.pls_state(0).x_explained
        x = np.pad(explained, (1, state.classifier.ncomp - len(explained))).cumsum()
        return [
            PathColumn("Training", np.array(errors), ".4f"),
            PathColumn("% of X", x, ".2f"),
        ]

    def coefficient_tables(self) -> list[Table]:
        regression = self.state.regression
        if not regression.components.y_loadings[:, : regression.ncomp].any():
            return []
        vip = regression.vip()
        shown = vip if self.full else vip.nlargest(_MOST_IMPORTANT)
        title = "Variable importance" + f", the {len(shown)} greatest" * (len(shown) < len(vip))
        return [Table(title, ["", "VIP"], [[str(k), v] for k, v in shown.items()], ["", ".3f"])]

    def notes(self) -> list[str]:
        state, notes = self.state, []
        if state.validation is None:
            notes.append(
                "These errors are those of the training rows. With many columns, any labels can be "
                'separated there. For errors that mean something, fit with validation="CV".'
            )
        elif state.validation.loss[state.position] >= 1 - 1 / len(state.classes) - 1e-12:
            notes.append("On held-out rows, the fit does no better than guessing.")
        else:
            notes.append("To see whether chance alone could do as well, use permutation_test().")
        if "weights" in state.source.call.options:
            notes.append("The CV errors are weighted. The confusion and training error count rows.")
        return [*notes, *super().notes()]

    def omitted(self) -> list[tuple[int, int, str]]:
        count = len(self.state.classes)
        shown = count * (self.full or count <= _MOST_COLUMNS)
        return [*super().omitted(), (shown, count, "columns of the confusion table")]
