"""How models of one domain fare on the others."""

from dataclasses import replace
from typing import Any

from evalkit.analysis.transfer import Domains, Transfer
from evalkit.api.conclude import check_outputs, published, stamped
from evalkit.api.keywords import gathered
from evalkit.core.errors import UsageError
from evalkit.core.options import TRANSFER, IntervalOptions, pick
from evalkit.engine.experiment import Study
from evalkit.engine.splitting import folds_of, population
from evalkit.report.report import Report


def transfer(data: Any = None, pipelines: Any = None, **options: Any) -> Report:
    """Train on each value of the column `by=`, and test on held-out rows of every one.

    `data` and `pipelines` are as for `compare`, and the options are those of `evalkit transfer`.
    """
    chosen = gathered(options, TRANSFER, data=data, pipelines=pipelines)
    if "by" not in chosen:
        raise UsageError("Name the column that holds each row's domain: --by COLUMN.")
    check_outputs(chosen)
    study = replace(Study.of(chosen, default_split="holdout", apart=[chosen["by"]]), baselines=())
    domains = Domains.of(study.rows, chosen["by"])
    # One split for all domains keeps a copy, or a group, on one side across domains too.
    strata = replace(population(study.rows), labels=domains.strata(study.rows))
    assert study.splitter is not None
    [split] = folds_of(study.splitter, strata, study.settings.task.seed)
    run = stamped(study.run(domains.folds(split)), "transfer", chosen, study.modules)
    return published(
        Transfer.of(run, domains, study.metric, pick(IntervalOptions, chosen).level), chosen
    )
