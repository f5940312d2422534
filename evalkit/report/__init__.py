"""Results, rendered."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from evalkit.analysis import Evaluation, Ranking
from evalkit.options import Showing
from evalkit.report.blocks import Block
from evalkit.report.comparison import comparison
from evalkit.report.data import comparison_data
from evalkit.report.markdown import markdown
from evalkit.report.ranking import ranking, ranking_data
from evalkit.report.text import text

_VIEWS: dict[type, tuple[Callable[..., Iterable[Block]], Callable[..., dict[str, Any]]]] = {
    Evaluation: (comparison, comparison_data),
    Ranking: (ranking, ranking_data),
}
_RENDERERS = {"text": text, "markdown": markdown}
_INDENTED_CHARACTERS = 200_000


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Print it, show it in a notebook, or take its numbers from `to_dict()`."""

    result: Evaluation | Ranking
    showing: Showing = field(default_factory=Showing)

    @property
    def verdict(self) -> str:
        return " ".join(self.result.verdict)

    @property
    def exit_status(self) -> int:
        """1 if a pipeline failed, 3 if a `require` claim was not shown, else 0."""
        if not isinstance(self.result, Evaluation):
            return 0
        if any(system.error for system in self.result.run.systems):
            return 1
        return 0 if all(each.shown for each in self.result.requirements) else 3

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        data: dict[str, Any] = json.loads(self._json())
        return data

    def render(self, format: str | None = None, *, details: bool | None = None) -> str:
        """As text, markdown or json. `details` adds every metric, class and confusion matrix."""
        details = self.showing.details if details is None else details
        showing = Showing(format or self.showing.format, details)  # type: ignore[arg-type]
        if showing.format == "json":
            compact = self._json()
            small = len(compact) < _INDENTED_CHARACTERS
            return json.dumps(json.loads(compact), indent=2) if small else compact
        return _RENDERERS[showing.format](
            _VIEWS[type(self.result)][0](self.result, showing.details)
        )

    def _json(self) -> str:
        return json.dumps(
            _VIEWS[type(self.result)][1](self.result), allow_nan=False, default=_plain
        )

    def __repr__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def _plain(value: Any) -> Any:
    """NumPy's values, and whatever else a plugin's model chose to tell."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
