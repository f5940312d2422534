"""Compare pipelines on the same splits."""

from dataclasses import replace
from typing import Any

from evalkit.analysis.evaluation import check_test_options
from evalkit.api.conclude import check_names, check_outputs, conclude, out_folder, stamped
from evalkit.api.keywords import gathered
from evalkit.core.options import COMPARE, TestOptions, Training, pick
from evalkit.engine import provenance
from evalkit.engine.experiment import BASELINES, Study
from evalkit.engine.scheduler import Resuming
from evalkit.report.report import Report


def compare(data: Any = None, pipelines: Any = None, **options: Any) -> Report:
    """Run the pipelines on the same splits, and say which is better.

    `data` is a path, a pandas or Polars frame, or `(X, y)` with an array, a sparse matrix or a
    list of texts. `pipelines` is a list, or a dict from names to pipelines; each is pipeline
    text, a scikit-learn-compatible estimator, or a list of steps. Without any, a line-up that
    suits the data is compared. The options are those of `evalkit compare`, with `_` for `-`.

    >>> report = compare("example:tickets", ["nb", "tfidf+logistic"], folds=5)
    """
    chosen = gathered(options, COMPARE, data=data, pipelines=pipelines)
    check_outputs(chosen)
    study = Study.of(chosen)
    folds, names = study.folds(), [plan.name for plan in study.plans]
    check_names(names, chosen)
    check_test_options(folds, [*names, *BASELINES], study.metric, pick(TestOptions, chosen))
    with out_folder(chosen) as folder:
        data_hash = provenance.data_hash(study.rows, study.dataset.inputs) if folder else None
        resuming = Resuming(folder.work, data_hash) if folder and data_hash else None
        run = study.run(folds, train_scores=pick(Training, chosen).train_scores, resuming=resuming)
        run = replace(run, provenance=replace(run.provenance, data_hash=data_hash))
        return conclude(
            stamped(run, "compare", chosen, study.modules), study.metrics, chosen, folder
        )
