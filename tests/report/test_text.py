import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import evalkit
from evalkit.report.blocks import Paragraph, TableBlock
from evalkit.report.formats.text import text
from tests import experiments
from tests.analysis.runs import guesses

SCREEN = 40
THREE = ["nb", "stopwords+stem+words(ngrams=2)+nb(alpha=0.1)", "words(ngrams=2, binary=true)+nb"]


def widest(rendered):
    """But for the command, which must stay whole."""
    return max(cell_len(line) for line in rendered.split("\n") if not line.startswith("evalkit "))


@pytest.mark.parametrize("classes", [2, 200])
def test_three_systems_fit_one_screen(classes):
    report = evalkit.compare(experiments.texts(1200, classes), THREE, folds=3)
    assert len(str(report).split("\n")) <= SCREEN
    assert widest(str(report)) <= 100


def test_the_parts_come_in_order_and_agree_with_the_json(reports):
    report = reports["compare"]
    shown, data = " ".join(str(report).split()), report.to_dict()
    own, pair = data["systems"][0], data["comparisons"][0]
    marks = [
        data["verdict"],
        f"{own['metrics']['accuracy']['value']:.1%}",
        "majority baseline ",
        f"{pair['mcnemar']['only_a']} : {pair['mcnemar']['only_b']}",
        "Method: 3-fold stratified cross-validation",
    ]
    places = [shown.index(mark) for mark in marks]
    assert places == sorted(places)
    assert f"{100 * own['wilson']['low']:.1f} to {100 * own['wilson']['high']:.1f}" in shown


def test_details_and_a_single_pipeline_say_more():
    data = experiments.texts(150, 2)
    two, one = (evalkit.compare(data, systems, folds=3) for systems in (THREE[:2], "nb"))
    for part in ("Confusion matrix", "Strongest features"):
        assert part not in str(two)
        assert part in str(one)
    details = two.render(details=True)
    for part in ("Recall by class", "text length", "Suggested threshold", "Abstaining", "fixes"):
        assert part in details
    assert "quotes rows of the data" in " ".join(details.split())
    assert "seed 0" in two.to_dict()["methods"]
    assert f"numpy {np.__version__}" in two.to_dict()["methods"]


def test_every_report_fits_and_shows_escape_codes(report):
    rendered = report.render(details=True)
    assert widest(rendered) <= 100
    assert "\x1b" not in rendered


WORDS = st.text("ab+ 猫\x1b\n", max_size=130)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=3), st.integers(0, 30), WORDS)
def test_a_table_fits_and_loses_no_number(labels, columns, words):
    numbers = [f"{1000 + column}.5%" for column in range(columns)]
    table = TableBlock(
        words, ["One", "Two", *numbers], [[*row, *numbers] for row in labels], 2, words
    )
    rendered = text([Paragraph(words), table])
    assert widest(rendered) <= 100
    assert all(rendered.count(number) == len(labels) + 1 for number in numbers)


def test_a_large_run_explains_itself_in_json_only_when_asked():
    truth = np.arange(60_000) % 2
    answers = {"a": guesses(np.random.default_rng(0), truth, 0.8), "b": truth}
    report = evalkit.compare_predictions(truth, answers)
    assert report.to_dict()["class_gaps"] is None
    assert len(report.to_dict(details=True)["class_gaps"]) == 2


def test_json_is_the_same_however_it_is_laid_out(report):
    assert json.loads(report.render("json")) == report.to_dict()


def test_a_label_like_a_list_survives_the_layout_of_json():
    labels = pl.Series(["[\n1,\n 2\n]", "b"] * 10)
    report = evalkit.compare_predictions(labels, {"[\n 1]": labels})
    assert json.loads(report.render("json")) == report.to_dict()


@pytest.mark.slow
def test_only_figures_import_matplotlib():
    script = """
import sys, evalkit
report = evalkit.compare("example:tickets", "nb", folds=2, details=True)
for format in ("text", "json", "markdown", "latex"):
    report.render(format)
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("length", range(9, 18))
def test_a_pair_takes_one_line_whatever_the_names(length):
    truth, random = np.arange(30_000) % 2, np.random.default_rng(0)
    answers = {
        name * length: guesses(random, truth, share)
        for name, share in zip("abc", (0.9, 0.7, 0.6), strict=True)
    }
    [table] = [
        part
        for part in str(evalkit.compare_predictions(truth, answers)).split("\n\n")
        if part.startswith("Pair")
    ]
    header, _rule, *pairs, _note = table.split("\n")
    assert header.endswith("McNemar p")
    assert len(pairs) == 3


def test_a_long_name_breaks_between_its_arguments_and_keeps_its_number():
    name = "(2) bernoulli_nb(alpha=tune(0.01,0.1,1))"
    lines = text([TableBlock("", ["System", "x" * 68], [[name, "1"]])]).split("\n")
    assert [line[:30].strip() for line in lines[2:]] == [
        "(2) bernoulli_nb(alpha=tune(",
        "0.01,0.1,1))",
    ]


def flowing(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("classes", [2, 5])
def test_the_positive_class_is_always_named(classes):
    report = evalkit.compare(experiments.texts(90, classes), THREE[:2], folds=2)
    assert f"positive {report.to_dict()['data']['positive']!r}" in flowing(report)


def test_the_columns_are_those_that_the_pipelines_read():
    x, y = experiments.texts(90, 2)
    data = pl.DataFrame({"review": x, "label": y, "shop": ["a", "b", "c"] * 30})
    plain, both = (evalkit.compare(data, each, folds=2) for each in ("nb", "columns+nb"))
    assert "Columns: label, review (text), shop (ignored)." in flowing(plain)
    assert "Columns: label, review (text), shop (categorical)." in flowing(both)


def test_a_fall_in_a_loss_is_not_called_a_gain():
    shown = flowing(evalkit.compare(experiments.texts(90, 2), "nb", folds=2, metric="brier"))
    assert "Lower is better" in shown
    assert "Gain" not in shown


def test_one_system_that_does_not_beat_the_baseline_is_told_so_once():
    report = evalkit.compare_predictions(list("aabb"), {"coin": list("abab")})
    assert flowing(report).count("not shown to beat") == 1
    assert "baseline_not_beaten" in [each["code"] for each in report.to_dict()["findings"]]
    assert "100% of a macro average" not in flowing(report)


def test_a_requirement_does_not_repeat_the_verdict():
    answers = {"old": list("abab"), "new": list("aaab")}
    report = evalkit.compare_predictions(list("aabb"), answers, require="new>old")
    assert "not shown that new is better than old" in flowing(report)
    assert flowing(report).count(report.to_dict()["verdict"].partition(":")[0]) == 1
