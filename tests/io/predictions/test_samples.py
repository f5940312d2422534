"""Lines with the same id are samples of one item."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_rel

import evalkit
from evalkit import EvalkitError
from tests.experiments import cli_json
from tests.io.predictions.files import correct, findings, judged, of, right, shuffled, write

ITEMS, SAMPLES = 80, 8


def sampled():
    """Each system has its own chance on each item, so an item's samples are alike."""
    random = np.random.default_rng(3)
    item, labels = np.repeat(np.arange(ITEMS), SAMPLES), random.integers(2, size=ITEMS)
    wrong = random.random((2, len(item))) > random.beta(0.3, 0.2, (2, ITEMS))[:, item]
    a, b = np.array(["x", "y"])[labels[item] ^ wrong]
    columns = {"id": item, "label": np.array(["x", "y"])[labels[item]], "a": a, "b": b}
    return pl.DataFrame(columns).with_columns(number=pl.int_range(len(item)) % SAMPLES)


DATA = sampled()
TRUTH = DATA["id", "label"].unique(maintain_order=True)
MEANS = DATA.group_by("id").agg((pl.col("a", "b") == pl.col("label")).mean())
P = ttest_rel(MEANS["a"], MEANS["b"]).pvalue
LONG = pl.concat(
    of(DATA, name, "id", "label", "number", pl.lit(name).alias("model")) for name in "ab"
)


def files(*columns, mix=True, **names):
    frames = {name: of(DATA, name, *columns).rename(names) for name in "ab"}
    return {n: shuffled(each, ord(n)) if mix else each for n, each in frames.items()}


FORMS = {
    "in order": (None, files("id", "label", mix=False)),
    "shuffled": (None, files("id", "label")),
    **{
        name: (None, files("id", "label", "number", number=name))
        for name in ("sample", "epoch", "repeat", "sample_idx")
    },
    "a true label for each item": (shuffled(TRUTH), files("id")),
    "a true label for each line": (DATA["label"].to_list(), files("id", mix=False)),
    "question_id": (None, files("id", "label", id="question_id")),
    "file names": (None, files("id", "label", id="image")),
    "doc_id, truth apart": (TRUTH.rename({"id": "doc_id"}), files("id", id="doc_id")),
    "an id for each line too": (
        None,
        DATA.select("label", "a", "b", id=pl.int_range(len(DATA)), item="id"),
    ),
    "only the prompt": (
        None,
        DATA.select("label", "a", "b", prompt=pl.format("what about case {}", "id")),
    ),
    "wide": (None, shuffled(DATA.drop("number"))),
    "long": (None, shuffled(LONG.rename({"number": "epoch"}))),
    "long, with pandas' index": (
        None,
        LONG.drop("number").rename({"id": "question_id"}).with_row_index("Unnamed: 0"),
    ),
    "long, unnumbered": (None, shuffled(LONG.drop("number"))),
}


@pytest.mark.parametrize("form", FORMS)
def test_items_are_counted_and_not_their_samples(form):
    report = judged(*FORMS[form])
    assert correct(report) == right(DATA)
    assert "over 80 groups" in report["design"]["method"]
    assert report["comparisons"][0]["p"] == pytest.approx(P, abs=0.005)


def test_the_report_says_so_and_the_saved_predictions_agree():
    truth = write("truth.csv", TRUTH)
    paths = [write(f"{name}.csv", frame) for name, frame in files("id").items()]
    report = cli_json(
        "compare", "--predictions", *paths, "--truth", truth, "--save-predictions", "s.csv"
    )
    assert "640 lines are 80 items by 'id', with 8 samples" in findings(report)["repeated_samples"]
    for labels in (None, truth):
        assert judged(labels, "s.csv")["comparisons"] == report["comparisons"]


def test_systems_need_equally_many_samples_and_no_advice_drops_the_ids():
    given = files("id", "label", mix=False)
    with pytest.raises(EvalkitError, match=r"a has 1 id more than once \('0'\)") as error:
        judged(None, {"a": given["a"], "b": given["b"][1:]})
    assert "--ignore" not in str(error.value)


@pytest.mark.parametrize("extra", [{}, {"id": pl.int_range(len(DATA))}])
def test_numbered_samples_need_ids(extra):
    given = DATA.select("label", "a", "b", which="id", epoch="number", **extra)
    with pytest.raises(EvalkitError, match=r"numbered by 'epoch'.*--id"):
        judged(None, given)
    assert judged(None, given, id="which")["comparisons"][0]["p"] == pytest.approx(P, abs=0.005)


def test_lines_that_may_be_several_systems_are_not_pooled():
    frame = shuffled(LONG.drop("number").rename({"model": "variant"}))
    with pytest.raises(EvalkitError, match=r"each 'variant'.*'system'.*--ignore variant.*--slice"):
        judged(None, frame)
    assert correct(judged(None, frame.rename({"variant": "system"}))) == right(DATA)
    for option in ("ignore", "slice"):
        assert "over 80 groups" in judged(None, frame, **{option: ["variant"]})["design"]["method"]


def test_systems_in_long_form_are_not_pooled_when_each_line_has_its_own_id():
    frame = LONG.drop("number").rename({"id": "item"}).with_row_index("id")
    with pytest.raises(EvalkitError, match=r"\(b\) lacks 640 ids"):
        judged(None, frame)
    assert correct(judged(None, frame, id="item")) == right(DATA)


def test_samples_keep_their_slices():
    given = files("id", "number", number="heat")
    run = evalkit.compare_predictions(TRUTH, given, slice=["heat"]).result.run
    hot = (run.rows.columns["heat"] == "7").to_numpy()
    hits = {s.name: (s.tested[0].labels == run.target.values)[hot].sum() for s in run.systems}
    assert hits == right(DATA.filter(number=7))


def test_groups_may_not_separate_an_items_samples():
    with pytest.raises(EvalkitError, match="different groups of 'batch'"):
        judged(None, DATA.rename({"number": "batch"}), group="batch")
    grouped = judged(None, DATA.drop("number").with_columns(page=pl.col("id") // 2), group="page")
    assert "over 40 groups" in grouped["design"]["method"]


def test_rows_that_share_an_id_but_not_a_label_are_matched_by_position():
    data = DATA.with_columns(id=pl.int_range(len(DATA)) % 100)
    given = {name: of(data, name, "id") for name in "ab"}
    assert correct(judged(data["id", "label"], given)) == right(DATA)
    with pytest.raises(EvalkitError, match="in the same order"):
        judged(data["id", "label"], {**given, "b": shuffled(given["b"])})


@pytest.mark.parametrize("name", ["seed", "run_id", "random_seed"])
def test_training_runs_are_not_samples(name):
    given = files("id", "label", "number", number=name)
    with pytest.raises(EvalkitError, match=r"between training runs.*call the column 'sample'"):
        judged(None, given)
    renamed = {system: each.rename({name: "sample"}) for system, each in given.items()}
    assert correct(judged(None, renamed)) == right(DATA)


@pytest.mark.parametrize("name", ["epoch", "sample", "repeat"])
def test_samples_that_improve_with_their_number_are_not_pooled(name):
    learned = pl.when(pl.col("number") > 5).then("label").otherwise("a")
    given = DATA.select("id", "label", pl.col("number").alias(name), prediction=learned)
    with pytest.raises(EvalkitError, match=rf"to 100.0%.*'system'.*--ignore {name}"):
        judged(None, given)
    assert len(judged(None, given.rename({name: "system"}))["systems"]) == SAMPLES
    assert "over 80 groups" in judged(None, given, ignore=[name])["design"]["method"]


@pytest.mark.parametrize("names", [("repeat", "fold"), ("rep", "kfold"), ("repeat_id", "cv_fold")])
def test_repeated_cross_validation_needs_ids(names):
    numbers = pl.col("number").alias(names[0]), (pl.col("id") % 5).alias(names[1])
    given = DATA.select("id", *numbers, "label", "a", "b")
    for frame in (given.drop("id"), given.drop("id").with_row_index("Unnamed: 0")):
        with pytest.raises(EvalkitError, match=rf"numbered by '{names[0]}'.*--id"):
            judged(None, frame)
    run = evalkit.compare_predictions(None, given).result.run
    assert (len(run.rows), len(run.folds)) == (ITEMS, 5 * SAMPLES)


def test_training_runs_may_have_different_test_sets():
    given = DATA.filter((pl.col("id") + pl.col("number")) % 3 > 0).rename({"number": "seed"})
    with pytest.raises(EvalkitError, match="between training runs"):
        judged(None, given)


@pytest.mark.parametrize("name", ["seed", "random_state"])
def test_runs_without_ids_may_share_rows(name):
    given = DATA.select("label", "a", "b", (pl.int_range(len(DATA)) // 50).alias(name))
    for frame in (given, given.with_row_index("Unnamed: 0")):
        with pytest.raises(EvalkitError, match=f"whether they share rows.*--ignore {name}"):
            judged(None, frame)
    assert correct(judged(None, given, ignore=[name])) == right(DATA)
    assert correct(judged(None, given.with_row_index("id"))) == right(DATA)
