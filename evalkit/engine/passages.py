"""Classifies passages with a model of single words."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from evalkit.builtin.preprocessors.tokenizers import Tokenize
from evalkit.core.arrays import Floats
from evalkit.core.dataset import Inputs
from evalkit.core.errors import UsageError
from evalkit.core.options import ReadOptions
from evalkit.core.run import Predictions, Scores, System
from evalkit.engine.experiment import Experiment
from evalkit.features.tokens import Tokens
from evalkit.io.clusters.rows import make_rows

_WORD = r"\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*"


def predict_passages(experiment: Experiment, fit: Callable[[Experiment], System]) -> Predictions:
    """Add up the evidence of each passage's words, and count the prior once."""
    dataset, start, [grid] = experiment.dataset, experiment.dataset.test_start, experiment.grids
    text, target, groups = dataset.inputs.text, dataset.target[:start], dataset.groups
    if text is None or not all(each.classifier.probabilities for each in grid.candidates):
        raise UsageError("--passages needs text, and a classifier that gives probabilities.")
    words = Tokens.of(Tokenize(_WORD, lowercase=False).split(text[start:]))
    if not len(words.ids):
        raise UsageError("The passages have no words.")
    text, count = pl.concat([text[:start], words.vocabulary]), len(words.vocabulary)
    by_word = replace(
        dataset,
        inputs=Inputs(len(text), text),
        target=target.pad(count),
        groups=None if groups is None else groups[:start].extend_constant("", count),
        columns=pl.DataFrame(),
        verbatim=None,
    )
    rows, _ = make_rows(by_word, ReadOptions())
    system = fit(replace(experiment, dataset=by_word, rows=rows))
    scores = system.tested[0].scores
    assert scores is not None
    assert scores.classes is not None
    used = next(each for each in grid.candidates if each.tuned == system.fits[0].tuned)
    prior = np.log(used.classifier.class_prior(target.support.astype(float), experiment.context))
    # One word that a model calls impossible must not overrule all the others.
    evidence = np.where(np.isneginf(scores.classes), np.log(np.finfo(float).eps), scores.classes)
    total: Floats = words.counts @ (evidence - prior) + prior
    y_pred = total.argmax(axis=1).astype(np.int32)
    return Predictions(y_pred, Scores.of(total, y_pred, probabilistic=True))
