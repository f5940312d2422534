"""Saves a run to a folder, and loads it again.

The tables get fresh names and the manifest that lists them is replaced last, so a reader sees
either the old run or the new one.
"""

import json
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl
from polars.exceptions import PolarsError

from evalkit.core.dataset import Finding, Source
from evalkit.core.errors import EvalkitError, InputError
from evalkit.core.options import FilePath
from evalkit.core.run import Fit, Fold, Provenance, Run, Seconds, System
from evalkit.core.target import ClassTarget, Target
from evalkit.io.atomic_write import write_atomically
from evalkit.io.runs import frames
from evalkit.io.runs.folder import MANIFEST, SIGNATURE, RunFolder

FORMAT = 1
_TABLE = re.compile(r"(rows|folds|(tested|trained)-\d+)\.[0-9a-f]{16}\.parquet")


@dataclass(frozen=True)
class SavedRun:
    run: Run
    options: Mapping[str, Any]
    """The options of its first report, such as the metric."""


def save_run(saved: SavedRun, folder: RunFolder) -> None:
    run, token = saved.run, secrets.token_hex(8)

    def table(name: str, frame: pl.DataFrame) -> str:
        with write_atomically(path := folder.path / f"{name}.{token}.parquet") as draft:
            frame.write_parquet(draft)
        return path.name

    def system(number: int, each: System) -> dict[str, Any]:
        parts = {"tested": each.tested, "trained": each.trained}
        stored = ((side, frames.predictions_to_frame(part)) for side, part in parts.items() if part)
        return {
            "name": each.name,
            "pipeline": each.pipeline,
            "error": each.error,
            "seconds": asdict(each.seconds),
            "fits": [asdict(fit) for fit in each.fits],
            **{side: table(f"{side}-{number}", frame) for side, frame in stored},
        }

    systems = [system(number, each) for number, each in enumerate(run.systems + run.baselines)]
    manifest = {
        "kind": SIGNATURE,
        "format": FORMAT,
        "quotes_data": run.rows.text is not None or run.rows.columns.width > 0,
        "provenance": asdict(run.provenance),
        "options": dict(saved.options),
        "source": asdict(run.rows.source),
        "task": run.target.task,
        "classes": run.target.classes,
        "positive": run.target.positive,
        "findings": [asdict(finding) for finding in run.findings],
        "rows": table("rows", frames.rows_to_frame(run.rows)),
        "folds": table("folds", frames.folds_to_frame(run.folds)),
        "systems": systems[: len(run.systems)],
        "baselines": systems[len(run.systems) :],
    }
    with write_atomically(folder.path / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest, indent=1), "utf-8")
    for path in folder.path.iterdir():
        if _TABLE.fullmatch(path.name) and token not in path.name:
            path.unlink()


def load_run(path: FilePath, target_type: Callable[[str], type[Target]]) -> SavedRun:
    """Open a saved run. `target_type` gives the class of a task's target, from the task's name."""
    folder = Path(path).parent if Path(path).name == MANIFEST else Path(path)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{path} is not a saved run: it has no {MANIFEST}. Make one with compare --out; if "
            "that was interrupted, run it again."
        )
    try:
        return _read_run(folder, json.loads((folder / MANIFEST).read_bytes()), target_type)
    except EvalkitError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, PolarsError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"The run in {folder} is damaged: {cause}") from error


def _read_run(
    folder: Path, manifest: Mapping[str, Any], target_type: Callable[[str], type[Target]]
) -> SavedRun:
    if manifest["format"] != FORMAT:
        raise InputError(
            f"{folder} is in format {manifest['format']}, and this evalkit reads format {FORMAT}. "
            "Upgrade evalkit-core."
        )

    def table(name: str) -> pl.DataFrame:
        if not _TABLE.fullmatch(name):
            raise ValueError(f"{name!r} is not one of a run's tables")
        return pl.read_parquet(folder / name, glob=False)

    def system(each: Mapping[str, Any], folds: Sequence[Fold]) -> System:
        sizes = {
            "tested": [len(fold.test) for fold in folds],
            "trained": [fold.train_size for fold in folds if fold.repeat == 0],
        }
        tested, trained = (
            frames.predictions_from_frame(table(each[side]), sizes[side]) if side in each else ()
            for side in sizes
        )
        fits, seconds = tuple(map(fit_from_dict, each["fits"])), Seconds(**each["seconds"])
        return System(each["name"], each["pipeline"], tested, trained, fits, seconds, each["error"])

    described = manifest["source"]
    roles = {role: tuple(names) for role, names in described["roles"].items()}
    source = Source(**{**described, "roles": roles})
    frame, task = table(manifest["rows"]), manifest.get("task", ClassTarget.task)
    classes = tuple(manifest["classes"])
    target = target_type(task)(frame["labels"].to_numpy(), classes, manifest["positive"])
    rows = frames.rows_from_frame(frame, target, source)
    folds = frames.folds_from_frame(table(manifest["folds"]), len(rows))
    run = Run(
        rows,
        folds,
        tuple(system(each, folds) for each in manifest["systems"]),
        tuple(system(each, folds) for each in manifest["baselines"]),
        Provenance(**manifest["provenance"]),
        tuple(Finding(**each) for each in manifest["findings"]),
    )
    return SavedRun(run, manifest["options"])


def fit_from_dict(fields: Mapping[str, Any]) -> Fit:
    strongest = {label: [(a, b) for a, b in top] for label, top in fields["strongest"].items()}
    return Fit(fields["tuned"], fields["chosen"], strongest)
