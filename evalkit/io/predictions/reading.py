"""From files of predictions to a `Run`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from evalkit.core.errors import UsageError
from evalkit.core.finding import Finding
from evalkit.core.options import ReadOptions
from evalkit.core.run import Fold, Predictions, Provenance, Rows, Run, System
from evalkit.io.predictions import system_names, true_labels
from evalkit.io.predictions.baselines import baselines
from evalkit.io.predictions.files import Opener, with_values
from evalkit.io.predictions.folds import read_folds
from evalkit.io.predictions.joining import Joined, join
from evalkit.io.predictions.systems import Finder, SystemColumns, all_classes
from evalkit.pipeline.registry import Registry


@dataclass(frozen=True)
class Submitted:
    """Predictions, joined to their true labels. Only the positive class is still to be chosen."""

    rows: Rows
    folds: tuple[Fold, ...]
    settled: true_labels.Truth
    names: Sequence[tuple[str, bool]]
    """Each source's, and whether the user gave it."""

    @classmethod
    def of(
        cls,
        labels: Any,
        sources: Sequence[system_names.Named],
        reading: ReadOptions,
        registry: Registry,
        kept: Sequence[str],
    ) -> Self:
        """`labels` may be None if the predictions hold them. The rows keep the `kept` columns."""
        if not sources:
            raise UsageError(
                "Give the predictions: one or more files, or in Python a dict from each system's "
                "name to its predictions."
            )
        names = system_names.file_names(sources, "system")
        opener = Opener(reading, registry, kept)
        sheets = [] if labels is None else [opener.truth(labels)]
        for name, (_, source) in zip(names, sources, strict=True):
            sheets.append(opener.predictions(source, name, truth=labels is not None))
        sheets[0] = with_values(sheets[0], reading)
        true_labels.check_options(sheets, reading, kept)

        count = len(sources)
        settled = true_labels.settle(join(None if labels is None else sheets[0], sheets[-count:]))
        classes = all_classes(settled.classes, sheets[-count:])
        files = [each.name for each in sheets[: 1 if labels is not None else 3]]
        name = ", ".join(files) + (
            f" and {count - 3:,} more" if labels is None and count > 3 else ""
        )
        return cls(
            true_labels.rows(settled, classes, name, kept),
            read_folds(settled.joined[-count:]),
            settled,
            [(name, given is not None) for name, (given, _) in zip(names, sources, strict=True)],
        )

    def run(self, positive: int, seed: int, *, chosen: bool) -> Run:
        """`chosen` tells whether the user named the positive class."""
        rows, folds, joined = self.rows, self.folds, self.settled.joined
        quoted = next(each.sheet.quoted for each in joined if each.sheet.roles.label)
        finder = Finder(rows.classes, self.settled.classes, positive, chosen, quoted)
        true = np.concatenate([rows.labels[fold.test] for fold in folds])
        findings = [*self.settled.findings, *_unseen_rows(rows, folds)]

        found: list[tuple[Joined, SystemColumns, Predictions]] = []
        choices = []
        for each, (name, given) in zip(joined[-len(self.names) :], self.names, strict=True):
            lines = np.concatenate([each.lines[fold.repeat, fold.test] for fold in folds])
            entries, noticed = finder.entries(each.sheet, lines)
            findings += noticed
            for entry in entries:
                found.append((each, entry, entry.predictions(lines, true, len(rows.classes))))
                alone = len(entries) == 1 and (given or not each.sheet.roles.row)
                full = f"{name}/{entry.column}"
                choices.append([name] if alone else [full] if given else [entry.column or "", full])

        systems, ends = [], np.cumsum([len(fold.test) for fold in folds]).tolist()
        for name, (each, entry, said) in zip(system_names.distinct(choices), found, strict=True):
            origin = each.sheet.name + (f", column {entry.column}" if entry.column else "")
            tested = tuple(said[start:end] for start, end in pairwise([0, *ends]))
            systems.append(System(name, origin, tested))
            findings += entry.answers.findings(name) if entry.answers else []
        floors = baselines(rows, folds, seed, scored=any(said.scores for *_, said in found))
        made = Provenance("predictions", seed)
        return Run(rows, folds, tuple(systems), floors, positive, made, tuple(findings))


def _unseen_rows(rows: Rows, folds: Sequence[Fold]) -> Iterator[Finding]:
    """Repeated holdouts train on rows that no repeat tests, of which the file tells nothing."""
    holdouts = len(folds) == folds[-1].repeat + 1 > 1
    if holdouts and (unseen := int(rows.positions.max()) + 1 - len(rows)) > 0:
        yield Finding(
            "training_rows_unknown",
            f"At least {unseen:,} rows were never tested and are not in the predictions, so the "
            "training sets are taken as smaller than they were and the intervals are wider than "
            "they need be. A run saved with --out keeps the whole splits.",
        )
