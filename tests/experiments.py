"""Small seeded data, and the run that `compare` would analyse."""

import json

import numpy as np
import polars as pl
from typer.testing import CliRunner

from evalkit.cli import app
from evalkit.core.option_parsing import parse_options
from evalkit.core.options import CompareOptions
from evalkit.engine.experiment import Experiment
from evalkit.report.blocks import ReportScope
from evalkit.tasks.classification import TASK

WORDS = [
    "the",
    "a",
    "not",
    "is",
    "it",
    "rain",
    "rains",
    "raining",
    "snow",
    "sun",
    "warm",
    "cold",
    "boots",
    "Wind",
    "cat",
    "dog",
    "runs",
    "running",
    "fast",
    "slow",
    "red",
    "blue",
    "7",
    "42",
    "x2",
    "café",
    "über",
    "green",
    "tall",
    "tree",
    "river",
    "stone",
    "bread",
    "milk",
    "happy",
    "sad",
]


def texts(rows=90, classes=3, seed=0):
    """Sentences in which each class has its favourite words."""
    random = np.random.default_rng(seed)
    tastes = random.dirichlet(np.full(len(WORDS), 0.8), classes)
    y = np.concatenate([np.arange(classes), random.integers(classes, size=rows - classes)])
    x = [" ".join(random.choice(WORDS, random.integers(2, 12), p=tastes[k])) for k in y]
    rare = [f"{text} rare{random.integers(rows // 2)}" for text in x]
    return rare, [f"c{k:03}" for k in y]


def numbers(rows=120, classes=3, seed=0, width=6):
    random = np.random.default_rng(seed)
    y = np.concatenate([np.arange(classes), random.integers(classes, size=rows - classes)])
    x = random.normal(size=(classes, width))[y] + random.normal(size=(rows, width))
    return x * np.arange(1, width + 1) + 3, [f"c{k:03}" for k in y]


def table(rows=90, seed=0):
    random = np.random.default_rng(seed)
    x, y = numbers(rows, 2, seed, width=2)
    return pl.DataFrame(
        {
            "height": np.where(random.random(rows) < 0.15, np.nan, x[:, 0]),
            "weight": x[:, 1],
            "colour": [random.choice(["red", "blue", "green", None]) for _ in y],
            "town": [f"town{random.geometric(0.2)}" for _ in y],
            "label": y,
        },
        strict=False,
        nan_to_null=True,
    )


def prepare(data, pipelines, **options):
    chosen = parse_options(CompareOptions, {"data": data, **options})
    return Experiment.prepare(chosen, TASK, pipelines, chosen)


def run(data, pipelines, **options):
    train_scores = options.pop("train_scores", False)
    experiment = prepare(data, pipelines, **options)
    return experiment.run(experiment.split(), baselines=True, train_scores=train_scores)


def pooled(result, system=0):
    """Each tested row's predicted class and scores, in the rows' order."""
    assert result.systems[system].error is None, result.systems[system].error
    tested = result.systems[system].tested
    order = np.argsort(np.concatenate([fold.test for fold in result.folds]))
    labels = np.array(result.target.classes)[np.concatenate([p.labels for p in tested])[order]]
    scores = tested[0].scores and np.concatenate([p.scores.classes for p in tested])[order]
    return labels, scores


def cli(*arguments, input=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)
    assert "Traceback" not in result.output
    return result


def cli_json(*arguments):
    result = cli(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def timeless(report):
    """A JSON report without its timings."""
    if isinstance(report, dict):
        return {key: timeless(value) for key, value in report.items() if key != "seconds"}
    return [timeless(each) for each in report] if isinstance(report, list) else report


def headline(report):
    """The first sentence of a report's verdict."""
    sentence = next(iter(report.sections[0].blocks(ReportScope(details=False)))).text
    assert report.verdict.startswith(sentence)
    assert sentence.endswith(".")
    return sentence
