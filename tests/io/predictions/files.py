"""Small seeded predictions, and the files that hold them."""

import json
from pathlib import Path

import numpy as np
import polars as pl

import evalkit
from tests.experiments import timeless

CLASSES = ("bird", "cat", "dog")


def predicted(rows=60, classes=CLASSES, seed=0):
    """Ids, true labels, and the answers of the systems `a` and `b`."""
    random = np.random.default_rng(seed)
    truth = np.r_[np.arange(len(classes)), random.integers(len(classes), size=rows - len(classes))]
    guesses = random.integers(len(classes), size=(2, rows))
    a, b = np.where(random.random((2, rows)) < [[0.7], [0.4]], truth, guesses)
    names = np.array(classes)
    ids = [f"r{row}" for row in range(rows)]
    return pl.DataFrame({"id": ids, "label": names[truth], "a": names[a], "b": names[b]})


def chances(rows=60, classes=3, seed=0):
    return np.random.default_rng(seed).dirichlet(np.ones(classes), rows)


def of(frame, system, *columns):
    return frame.select(*columns, prediction=system)


def shuffled(frame, seed=1):
    return frame[np.random.default_rng(seed).permutation(len(frame))]


def write(path, content):
    """A frame in the format that the name calls for, or a value on each line."""
    (path := Path(path)).parent.mkdir(exist_ok=True)
    if isinstance(content, pl.DataFrame):
        kind = {".jsonl": "ndjson", ".xlsx": "excel"}.get(path.suffix, path.suffix[1:])
        getattr(content, f"write_{kind}")(path)
    else:
        path.write_text("".join(f"{line}\n" for line in content), "utf-8")
    return str(path)


def judged(truth, predictions, **options):
    return timeless(evalkit.compare_predictions(truth, predictions, **options).to_dict())


def rounded(data):
    """JSON values with their numbers rounded, so that the order of a sum does not matter."""
    return json.loads(json.dumps(data), parse_float=lambda text: round(float(text), 9))


def correct(report):
    return {system["name"]: system["correct"] for system in report["systems"]}


def right(frame, systems="ab"):
    return {name: (frame[name] == frame["label"]).sum() for name in systems}


def value(report, metric, system=0):
    return report["systems"][system]["metrics"][metric]["value"]


def findings(report):
    return {each["code"]: each["message"] for each in report["findings"]}
