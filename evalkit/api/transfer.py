"""`evalkit.transfer`."""

from dataclasses import replace

from evalkit.analysis.transfer import Transfer
from evalkit.core.errors import UsageError
from evalkit.core.option_parsing import takes_options
from evalkit.core.options import SplitOptions, TransferOptions
from evalkit.engine.experiment import Experiment
from evalkit.engine.splitting import to_population
from evalkit.engine.transfer_splits import Domains
from evalkit.io.outputs import check_plots
from evalkit.report.report import Report
from evalkit.report.sections.transfer import transfer_sections
from evalkit.tasks import find_task


@takes_options(TransferOptions)
def transfer(options: TransferOptions) -> Report:
    """Train on each value of the column `by`, and test on held-out rows of every one.

    `data` and `pipelines` are as for `compare`, and the options are those of `evalkit transfer`.
    """
    if options.by is None:
        raise UsageError("Name the column that holds each row's domain: --by COLUMN.")
    check_plots(options)
    task = find_task(options.task)
    holdout = SplitOptions(split="holdout", test_size=options.test_size)
    experiment = Experiment.prepare(options, task, options.pipelines, holdout, domain=options.by)
    domains = Domains.of(experiment.rows, options.by)
    # One split for all domains keeps duplicates and groups on one side across domains too.
    population = replace(to_population(experiment.rows), labels=domains.strata(experiment.rows))
    [split] = experiment.make_folds(population)
    run = experiment.run(domains.folds(split))
    run = experiment.add_provenance(run, "transfer", options.pipelines)
    result = Transfer(run, domains, experiment.metrics, options.level)
    report = Report(result, transfer_sections(result), options)
    report.write_files()
    return report
