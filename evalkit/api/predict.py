"""Fit on labelled data, and label other rows."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from evalkit.api.keywords import gathered
from evalkit.builtin.preprocessors import Tokenize
from evalkit.core.arrays import Floats
from evalkit.core.dataset import NO_CLASS, Inputs
from evalkit.core.duplicates import rows_of
from evalkit.core.errors import ComponentError, UsageError
from evalkit.core.options import PREDICT
from evalkit.core.run import Predictions, Scores, System
from evalkit.engine.experiment import Study
from evalkit.plugin import Tokens
from evalkit.report.export import check_destination, write_table

_log = logging.getLogger("evalkit")


def predict(data: Any = None, pipeline: Any = None, **options: Any) -> pl.DataFrame:
    """Fit `pipeline` on `data`, tuning it if asked, and label the rows of `on=`.

    The frame has `id`, `prediction` and, from a classifier that gives them, a probability
    `p_<class>` for each class. The other options are those of `evalkit predict`.
    """
    chosen = gathered(options, PREDICT, data=data, pipeline=pipeline)
    if "pipeline" not in chosen or "on" not in chosen:
        raise UsageError("Give a pipeline, and the rows to label with --on.")
    destination = chosen.get("save_predictions")
    check_destination(destination, chosen)
    study = replace(Study.of({**chosen, "pipelines": [chosen["pipeline"]]}), baselines=())
    predictions = _passages(study) if chosen.get("passages") else _fitted(study).tested[0]

    rows, start = study.rows, study.dataset.test_start
    ids = pl.Series(rows.positions[start:]) if rows.ids is None else rows.ids[start:]
    if ids.has_nulls():
        ids = ids.fill_null(pl.Series(rows.positions[start:]).cast(pl.String))
    table = pl.DataFrame(
        {"id": ids, "prediction": pl.Series(rows.classes).gather(predictions.labels)}
    )
    if (scores := predictions.scores) and scores.probabilistic and scores.classes is not None:
        names = [f"p_{name}" for name in rows.classes]
        table = table.hstack(pl.from_numpy(np.exp(scores.classes), names, orient="row"))
    if destination:
        write_table(table, destination)
    return table


def _fitted(study: Study) -> System:
    run = study.run(study.folds(), keep="scores")
    [system] = run.systems
    if system.error:
        raise ComponentError(system.error)
    notes = [finding.message for finding in run.findings]
    notes += [f"Tuning chose {name}={value!r}." for name, value in system.fits[0].tuned.items()]
    for note in notes:
        _log.warning(note)
    return system


def _passages(study: Study) -> Predictions:
    """Add up the evidence of each passage's words, and count the prior once."""
    dataset, start, [plan] = study.dataset, study.dataset.test_start, study.plans
    text = dataset.inputs.text
    if text is None or not all(each.classifier.probabilities for each in plan.candidates):
        raise UsageError("--passages needs text, and a classifier that gives probabilities.")
    words = Tokens.of(
        Tokenize(r"\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*", False).split(text[start:])
    )
    if not len(words.ids):
        raise UsageError("The passages have no words.")

    text = pl.concat([text[:start], words.vocabulary])
    labels = np.append(dataset.labels[:start], np.full(len(words.vocabulary), NO_CLASS, np.int32))
    groups = (
        None
        if dataset.groups is None
        else dataset.groups[:start].extend_constant("", len(words.vocabulary))
    )
    by_word = replace(
        dataset, inputs=Inputs(len(text), text), labels=labels, groups=groups, verbatim=None
    )
    system = _fitted(replace(study, dataset=by_word, rows=rows_of(by_word)))
    scores = system.tested[0].scores
    assert scores is not None
    assert scores.classes is not None

    used = next(each for each in plan.candidates if each.tuned == system.fits[0].tuned)
    counts = np.bincount(labels[:start], minlength=len(dataset.classes)).astype(float)
    prior = np.log(used.classifier.class_prior(counts, study.settings.task))
    # One word that a model calls impossible must not overrule all the others.
    evidence = np.where(np.isneginf(scores.classes), np.log(np.finfo(float).eps), scores.classes)
    total: Floats = words.counts @ (evidence - prior) + prior
    winners = total.argmax(axis=1).astype(np.int32)
    return Predictions(winners, Scores.of(total, winners, probabilistic=True))
