"""The claims of `--require`: `new>old` and `new>=old`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from evalkit.analysis.comparisons import Comparison
from evalkit.core.errors import UsageError, suggestion
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined

BASELINE = "baseline"
"""Stands for the baseline that gains are measured from, unless a system has this name."""


@dataclass(frozen=True)
class Claim:
    text: str
    new: str
    old: str
    strict: bool
    """True for `>`, which claims superiority. `>=` claims non-inferiority within the margin."""

    @classmethod
    def parse(cls, text: str, names: Sequence[str], margin: float | None) -> Self:
        # A name may itself hold a >, so every position is tried.
        splits = [
            cls(text, text[: sign.start()].strip(), text[sign.end() :].strip(), sign[0] == ">")
            for sign in re.finditer(">=?", text)
        ]
        if not splits:
            raise UsageError(
                f'--require {text!r} is not a claim. Write "new>old" for better, or "new>=old" '
                "for not worse by more than --margin, in quotes: a shell takes a bare > for a file."
            )
        claim = max(splits, key=lambda each: (each.new in names) + (each.old in names))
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

    def rename(self, name: str, to: str) -> Self:
        new, old = (to if each == name else each for each in (self.new, self.old))
        return replace(self, new=new, old=old)


@dataclass(frozen=True)
class Requirement:
    """The outcome of one claim."""

    claim: Claim
    comparison: Comparison | None
    """None when one of the two systems failed."""
    shown: bool
    only_guesses: bool = False
    """Whether it fails because `new` is no better than a constant, and `old` is."""

    @classmethod
    def of(cls, claim: Claim, pair: Comparison | None, metric: Metric, margin: float) -> Self:
        if pair is None or isinstance(gap := pair.difference, Undefined):
            return cls(claim, pair, False)
        if claim.strict:
            return cls(claim, pair, pair.winner == claim.new)
        worst_case = gap.low if (pair.a == claim.new) == metric.higher_is_better else -gap.high
        return cls(claim, pair, worst_case > -margin)
