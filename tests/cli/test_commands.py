import json
import subprocess
import sys

import pytest
from typer.main import get_command

from evalkit.cli import app
from tests.experiments import cli, cli_json


def commands(group=None, path=()):
    for name, command in (group or get_command(app)).commands.items():
        yield (*path, name), command
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))


@pytest.mark.parametrize(("path", "command"), list(commands()))
def test_every_command_has_an_example_and_every_option_has_help(path, command):
    shown = cli(*path, "--help")
    assert shown.exit_code == 0
    assert f"evalkit {' '.join(path)}" in shown.stdout.partition("Example")[2]
    assert all(each.help for each in command.params)


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "evalkit", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported("--help")
    assert "typer" in modules
    assert not modules & {"numpy", "polars", "scipy", "sklearn", "statsmodels", "rich"}


@pytest.mark.slow
def test_naive_bayes_imports_no_solver():
    modules = imported("compare", "example:tickets", "nb")
    assert "statsmodels" in modules
    assert not modules & {"sklearn", "matplotlib", "hypothesis", "distributed"}


@pytest.mark.slow
def test_what_a_native_library_prints_stays_out_of_the_report():
    command = [sys.executable, "-m", "evalkit", "compare", "example:tickets", "--format", "json"]
    done = subprocess.run(
        [*command, "sklearn.svm.SVC(verbose=true)"], capture_output=True, text=True
    )
    assert json.loads(done.stdout)["format"] == 1
    assert "optimization finished" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the data"),
        (["nowhere.csv", "nb"], "nowhere.csv"),
        (["nb", "example:tickets"], "DATA comes first"),
        (["example:tickets", __file__, "nb"], "is data, not a pipeline"),
        (["example:tickets", "nb+tfidf"], "as in tfidf+nb."),
        (["example:tickets", "naive_bayes"], "evalkit plugins list"),
        (["example:tickets", "nb", "--out", "report.html"], "looks like a file"),
        (["example:tickets", "nb", "nb"], "2 systems are called 'nb'"),
        (["example:tickets", "nb", "--metric", "acuracy"], "Did you mean 'accuracy'"),
        (["example:tickets", "svm", "--metric", "log_loss"], "no probabilities"),
        (["example:tickets", "nb", "--positive", "biling"], "Did you mean 'billing'"),
        (["example:tickets", "nb", "--level", "95"], "below 1"),
        (["example:tickets", "nb", "--level", "nan"], "below 1"),
        (["example:tickets", "nb", "--jobs", "0"], "at least 1"),
        (["example:tickets", "nb", "--format", "pdf"], "markdown"),
        (
            ["example:tickets", "nb", "--test", "example:tickets", "--folds", "3"],
            "--folds does not apply",
        ),
        (["example:tickets", "nb", "--save-predictions", "no/such/folder.csv"], "Cannot write"),
        (["example:tickets", "label=nb", "--save-predictions", "p.csv"], "rename"),
        (["example:tickets", "nb", "--truth", "t.csv"], "--predictions"),
        (["example:tickets", "nb", "--require", "nb>other"], "other"),
        (["example:tickets", "\x1b[2Jnb"], r"\x1b[2J"),
    ],
)
def test_bad_usage_gets_one_message_and_status_2(arguments, message):
    done = cli("compare", *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert done.stderr.count("Error:") == 1


def test_a_failed_pipeline_gives_status_1_and_the_others_are_reported():
    done = cli("compare", "example:tickets", "tokenize('zzzz')+nb", "nb", "--format", "json")
    failed, fine = json.loads(done.stdout)["systems"]
    assert (done.exit_code, failed["correct"], fine["error"]) == (1, None, None)
    assert "no tokens" in failed["error"]


@pytest.mark.parametrize(("claim", "status"), [("new>old", 0), ("old>new", 3)])
def test_a_claim_that_is_not_shown_gives_status_3(claim, status):
    done = cli("compare", "example:tickets", "new=nb", "old=letters+nb", "--require", claim)
    assert done.exit_code == status


def test_the_calculators_give_rs_values():
    interval = cli_json("stats", "interval", 81, 263)
    assert [interval["low"], interval["high"]] == pytest.approx([0.25528852, 0.36620958])
    assert cli_json("stats", "mcnemar", 1, 7, "--method", "exact")["p"] == pytest.approx(0.0703125)
    assert cli_json("stats", "binomial", 80, 100, "--against", 0.8)["p"] == pytest.approx(1)
    assert "0.2553 to 0.3662" in cli("stats", "interval", 81, 263).stdout
    assert cli("stats", "interval", 5, 3).exit_code == 2


def test_the_power_calculator_inverts_itself():
    rows = cli_json("stats", "power", "--difference", 0.02)["rows"]
    assert cli_json("stats", "power", "--rows", rows)["difference"] == pytest.approx(0.02, rel=1e-3)
