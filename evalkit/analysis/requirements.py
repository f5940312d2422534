"""The claims of `--require`: `new>old` and `new>=old`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from evalkit.analysis.results import Comparison, Requirement
from evalkit.core.errors import UsageError, suggestion
from evalkit.metrics.measurement import Undefined
from evalkit.report.sections.verdict import Sentences


@dataclass(frozen=True)
class Claim:
    text: str
    new: str
    old: str
    strict: bool
    """Better, rather than not worse by more than the margin."""

    @classmethod
    def parse(cls, text: str, names: Sequence[str], margin: float | None) -> Self:
        # A name may itself hold a >, so every place is tried.
        readings = [
            cls(text, text[: sign.start()].strip(), text[sign.end() :].strip(), sign[0] == ">")
            for sign in re.finditer(">=?", text)
        ]
        if not readings:
            raise UsageError(
                f'--require {text!r} is not a claim. Write "new>old" for better, or "new>=old" '
                "for not worse by more than --margin, in quotes: a shell takes a bare > for a file."
            )
        claim = max(readings, key=lambda each: (each.new in names) + (each.old in names))
        for name in (claim.new, claim.old):
            if name not in names:
                hint = suggestion(name, names)
                raise UsageError(f"--require {text!r}: there is no system {name!r}. {hint}")
        if claim.new == claim.old:
            raise UsageError(f"--require {text!r} compares a system with itself. Name two.")
        if not claim.strict and margin is None:
            raise UsageError(
                f"--require {text!r} needs --margin, to say how much worse is still acceptable: "
                "no data can show that two systems are exactly as good."
            )
        return claim

    def outcome(self, pair: Comparison | None, sentences: Sentences) -> Requirement:
        """`pair` is None when one of the two failed."""
        if pair is None:
            return Requirement(self.text, False, f"{self.text} is not shown: a system failed.")
        shown, gap = pair.winner == self.new, pair.difference
        meaning = f"{self.new} is better than {self.old}"
        if not self.strict and not isinstance(gap, Undefined):
            assert sentences.margin is not None
            rising = (pair.a == self.new) == sentences.metric.higher_is_better
            shown = (gap.low if rising else -gap.high) > -sentences.margin
            meaning = f"{self.new} is not worse than {self.old} by more than {sentences.the_margin}"
        opening = "It is shown that" if shown else "It is not shown that"
        return Requirement(self.text, shown, f"{opening} {meaning}. {pair.sentence}")
