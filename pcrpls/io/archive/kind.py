"""What the schema knows of one kind of fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from pcrpls.formula.source import Source
from pcrpls.io.archive.forms import Record, Sizes
from pcrpls.results.base import Results


class Kind(ABC):
    """`form` lays out the document's "fit", which is all that the source does not hold."""

    results: Callable[..., Results]
    form: Record

    def entries(self, fit: Any) -> dict[str, Any]:
        return self.form.write(vars(fit._state))

    @abstractmethod
    def restored(self, stored: Any, source: Source, sizes: Sizes) -> Results:
        """The fit again, if its parts agree with each other and with the source."""
