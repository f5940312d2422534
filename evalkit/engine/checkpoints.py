"""Each finished (system, fold) on disk, so that the same command does only what is left."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl
from polars.exceptions import PolarsError

from evalkit.core.run import Fold, Seconds
from evalkit.engine.fingerprint import digest
from evalkit.engine.fit_warnings import Notice
from evalkit.engine.job import Outcome
from evalkit.io.atomic_write import replacing
from evalkit.io.runs import frames
from evalkit.io.runs.saved import fit_from


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fold: Fold

    @staticmethod
    def each(folder: Path, key: str, folds: Sequence[Fold]) -> list["Checkpoint"]:
        """`key` names everything but the fold. The first fold's fit tells more than the others."""
        names = (
            digest(key, number == 0, fold.repeat == 0, fold.test.tobytes(), fold.unused.tobytes())
            for number, fold in enumerate(folds)
        )
        return [Checkpoint(folder / f"{n}.parquet", f) for n, f in zip(names, folds, strict=True)]

    def save(self, outcome: Outcome) -> None:
        parts = [outcome.tested, *filter(None, [outcome.trained])]
        told = {
            "fit": asdict(outcome.fit),
            "seconds": asdict(outcome.seconds),
            "notices": list(map(asdict, outcome.notices)),
            "scored": [len(part.labels) for part in parts],
        }
        with replacing(self.path) as draft:
            metadata = {"evalkit": json.dumps(told)}
            frames.predictions_frame(parts).write_parquet(
                draft, compression="lz4", metadata=metadata
            )

    def load(self) -> Outcome | None:
        """None if it is missing or damaged."""
        try:
            data = self.path.read_bytes()
            told = json.loads(pl.read_parquet_metadata(data)["evalkit"])
            tested, *trained = frames.predictions_from(pl.read_parquet(data), told["scored"])
        except (OSError, ValueError, LookupError, PolarsError):
            return None
        notices = frozenset(Notice(**each) for each in told["notices"])
        fit, seconds = fit_from(told["fit"]), Seconds(**told["seconds"])
        return Outcome(tested, trained[0] if trained else None, fit, seconds, notices)
