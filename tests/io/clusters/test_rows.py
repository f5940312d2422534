"""Rows that belong together stay in one fold, and no others are joined."""

import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalkit
from evalkit.core.errors import UsageError
from evalkit.io.clusters.duplicate_texts import hash_texts
from tests.experiments import prepare

VARIATIONS = {
    "case": str.upper,
    "punctuation": lambda text: f"“{text.replace(' ', ', ')}”!!",
    "spaces": lambda text: text.replace(" ", "\u00a0 \t"),
    "link": lambda text: f"{text} https://t.co/{len(text)}aB?x=1 WWW.example.org",
    "retweet": lambda text: f"RT @some_one: {text}",
    "anonymized": lambda text: f"USER {text} URL",
    "entities": lambda text: f"&quot;{text}&quot;",
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


def sentences(rng, count, alphabet="abcdeéfghiklmnoprstu"):
    words = ["".join(rng.choice(list(alphabet), 6)) for _ in range(3000)]
    return [" ".join(rng.choice(words, 8)) for _ in range(count)]


def snapshots(name="customer_id", ids=None, entities=100, each=6):
    """Each entity has a coin flip for a label, and rows that nearly agree."""
    rng = np.random.default_rng(0)
    entity = np.repeat(np.arange(entities), each)
    x = rng.normal(size=(entities, 3))[entity] + rng.normal(scale=0.02, size=(len(entity), 3))
    columns = {name: [f"C{e}" for e in entity] if ids is None else ids(entity)}
    label = rng.permutation(entities)[entity] % 2
    return pl.DataFrame(columns | dict(zip("abc", x.T, strict=True)) | {"label": label})


def accuracy(report):
    return report.scores["value"][0]


def findings(report):
    return {each["code"]: each["message"] for each in report.to_dict()["findings"]}


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_near_duplicates_of_noise_score_as_noise(vary):
    rng = np.random.default_rng(0)
    x, y = sentences(rng, 200), rng.integers(2, size=200).tolist()
    data = [*x, *map(vary, x)], y * 2
    assert np.bincount(prepare(data, "nb").rows.clusters).tolist() == [2] * 200
    assert accuracy(evalkit.compare(data, "nb")) < 0.62


@given(
    st.lists(st.sampled_from(["pâté", "art", "rat", "привет", "猫", "😀", "42"]), min_size=1),
    st.lists(st.sampled_from(list(VARIATIONS.values())), max_size=3),
)
def test_any_mix_of_variations_is_a_duplicate(words, variations):
    changed = text = " ".join(words)
    for vary in variations:
        changed = vary(changed)
    first, second, other = hash_texts(pl.Series([text, changed, text + " x"]), [""])
    assert first is not None
    assert first == second != other


def test_texts_that_differ_in_content_are_not_duplicates():
    texts = ["listen", "silent", "good 😀", "good 😡", "http://a.org", "http://b.org", "@a", "@b"]
    texts += ["a@b.org", "a@c.org", ":)", ":(", "да", "нет", "", "", "NA", "NA", "n/a", "n/a"]
    assert prepare((texts, [0, 1] * 10), "nb").rows.clusters is None


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("customer_id", None),
        ("PatientID", lambda entity: entity + 1000),
        ("Account No", lambda entity: [f"{e:05}" for e in entity]),
        ("user", lambda entity: [None if e % 20 == 0 and e < 50 else f"u{e}" for e in entity]),
    ],
)
@pytest.mark.parametrize("split", ["stratified", "holdout", "leave-one-out"])
def test_an_id_that_shares_labels_is_the_group(name, ids, split):
    report = evalkit.compare(snapshots(name, ids), "knn", split=split)
    assert accuracy(report) < 0.72
    assert report.to_dict()["source"]["columns"]["group"] == [name]
    assert "--independent" in findings(report)["grouped_by_id"]


def test_the_advised_option_undoes_the_grouping_but_ignoring_the_column_does_not():
    assert accuracy(evalkit.compare(snapshots(), "knn", ignore="customer_id")) < 0.7
    report = evalkit.compare(snapshots(), "knn", independent="customer_id")
    assert accuracy(report) > 0.95
    assert not findings(report)


def test_a_split_by_position_reports_inferred_groups_and_is_not_refused():
    report = evalkit.compare(snapshots(), "knn", split="round-robin")
    assert {"grouped_by_id", "groups_in_training"} <= findings(report).keys()


def test_ids_that_say_nothing_or_name_the_class_are_no_groups():
    rng = np.random.default_rng(0)
    frame = snapshots(ids=rng.permutation).with_columns(class_id=pl.col("label") + 7)
    assert prepare(frame, "knn").rows.clusters is None


def test_the_reviews_repeating_ids_are_no_groups(data):
    path, columns = data / "reviews/all_sentiment_shuffled.txt", "topic,label,id,text"
    assert prepare(path, "nb", columns=columns).rows.groups is None


def test_a_common_text_does_not_chain_inferred_groups():
    rng = np.random.default_rng(0)
    speaker, text = np.repeat(np.arange(20), 20), sentences(rng, 400)
    text[::20] = ["ok"] * 20
    frame = pl.DataFrame({"speaker": speaker, "text": text, "label": speaker % 2})
    assert np.bincount(prepare(frame, "nb").rows.clusters).tolist() == [20] * 20


def test_a_copy_joins_two_inferred_groups():
    frame = snapshots()
    copy = frame[0].with_columns(customer_id=pl.lit("C99"))
    clusters = prepare(pl.concat([frame, copy]), "knn").rows.clusters
    assert clusters[0] == clusters[599]


def with_block(value):
    rng = np.random.default_rng(0)
    sick = np.arange(320) < 40
    x = rng.normal(size=(2, 320)) + 4 * sick
    block = pl.DataFrame({"a": [value] * 400, "b": [value] * 400}, {"a": float, "b": float})
    rows = pl.DataFrame({"a": x[0], "b": x[1], "label": np.where(sick, "sick", "well")})
    return pl.concat([rows, block.with_columns(label=pl.lit("well"))])


@pytest.mark.parametrize("value", [0.0, None])
def test_rows_of_zeros_or_missing_values_are_independent(value):
    assert (
        evalkit.compare(with_block(value), "logistic", require="logistic>majority").exit_status == 0
    )


def test_a_large_block_of_copies_is_named_with_an_option_that_frees_it():
    frame, claim = with_block(-1.5), "logistic>majority"
    message = findings(evalkit.compare(frame, "logistic"))["large_cluster"]
    assert "400 of the 720 rows are duplicates of row 320" in message
    assert "--independent duplicates" in message
    assert (
        evalkit.compare(frame, "logistic", require=claim, independent="duplicates").exit_status == 0
    )


def test_a_holdout_is_never_one_block_against_a_few_rows():
    data = ["checked twice"] * 199 + ["something else"], [0, 1] * 100
    with pytest.raises(UsageError, match="199 of the 200 rows are duplicates"):
        evalkit.splits(data, split="holdout")
    [split] = evalkit.splits(data, split="holdout", independent="duplicates")
    assert len(split.test) == 40


def test_copied_images_stay_together():
    rng = np.random.default_rng(0)
    x, y = rng.integers(256, size=(100, 64), dtype=np.uint8), rng.integers(2, size=100)
    assert accuracy(evalkit.compare((np.vstack([x] * 4), np.tile(y, 4)), "knn(k=1)")) < 0.7


@pytest.mark.parametrize(
    "other",
    [
        [f"this is {word} number {n}" for n in range(20) for word in ("surely", "maybe", "never")],
        ["red", "green", "blue"] * 20,
        [1.5, 2.5, 3.5] * 20,
    ],
)
def test_rows_are_duplicates_only_if_all_that_the_pipelines_read_is_the_same(other):
    premise = np.repeat(sentences(np.random.default_rng(0), 20), 3)
    frame = pl.DataFrame({"premise": premise, "other": other, "label": ["a", "b", "c"] * 20})
    both = evalkit.compare(frame, "columns+forest", text="premise")
    assert "conflicting_labels" not in findings(both)
    assert (
        "get 40 of them wrong"
        in findings(evalkit.compare(frame, "nb", text="premise"))["conflicting_labels"]
    )


def test_a_copied_text_stays_together_although_another_column_differs():
    rng = np.random.default_rng(0)
    x, y = sentences(rng, 150), rng.integers(2, size=150).tolist()
    frame = pl.DataFrame({"text": x * 3, "likes": rng.random(450), "label": y * 3})
    assert accuracy(evalkit.compare(frame, "columns+logistic")) < 0.65


def test_imported_predictions_are_grouped_by_an_id_that_shares_labels():
    truth = snapshots().select("customer_id", "label").with_row_index("id")
    truth[0, "label"] = 1 - truth[0, "label"]
    lucky = truth["customer_id"].str.slice(1).cast(int) < 60
    y_pred = {"a": truth["label"].zip_with(lucky, 1 - truth["label"])}
    grouped, given, independent = (
        evalkit.compare_predictions(truth, y_pred, **options)
        for options in ({}, {"group": "customer_id"}, {"independent": "customer_id"})
    )
    assert "grouped_by_id" in findings(grouped)
    assert grouped.scores["low"][0] == given.scores["low"][0] < 0.52 < independent.scores["low"][0]


def test_blank_ids_do_not_make_groups_of_a_few_sites():
    rng = np.random.default_rng(0)
    site = rng.integers(3, size=1000)
    ids = [None if row < 10 else f"s{each}" for row, each in enumerate(site)]
    label = rng.random(1000) < 0.3 + 0.2 * site
    frame = pl.DataFrame({"site_id": ids, "x": rng.normal(size=1000), "label": label})
    assert prepare(frame, "tree").rows.groups is None


def test_a_common_text_does_not_part_other_copies():
    user, text = np.repeat(np.arange(100), 4), sentences(np.random.default_rng(0), 400)
    text[:120:4], text[397] = ["ok"] * 30, text[1]
    clusters = prepare(
        pl.DataFrame({"user": user, "text": text, "label": user % 2}), "nb"
    ).rows.clusters
    assert clusters[1] == clusters[397]
    assert np.bincount(clusters).max() == 8


@pytest.mark.parametrize("name", ["user.id", "Patient No.", "subject#", "pid", "subj"])
def test_ids_are_found_however_they_are_abbreviated(name):
    assert prepare(snapshots(name), "knn").rows.groups.n_unique() == 100


def test_a_test_file_with_the_same_entities_is_reported():
    frame = snapshots("patient_id", each=2)
    report = evalkit.compare(frame[::2], "knn(k=1)", test=frame[1::2])
    assert "100 of the 100 test rows are from a group" in findings(report)["groups_in_training"]
    renumbered = (frame[at::2].drop("patient_id").with_row_index("id") for at in (0, 1))
    assert prepare(next(renumbered), "knn", test=next(renumbered)).rows.groups is None


def test_too_few_inferred_groups_name_the_way_out():
    with pytest.raises(UsageError, match=r"there are 6.*--independent customer_id"):
        evalkit.splits(snapshots(entities=6, each=30))


@pytest.mark.parametrize(
    "extra",
    [pl.int_range(600).shuffle(0), pl.datetime(2024, 1, 1) + pl.duration(hours=pl.int_range(600))],
)
def test_a_bookkeeping_column_does_not_hide_copies(extra):
    copies = pl.concat([snapshots(entities=200, each=1).drop("customer_id")] * 3)
    clusters = prepare(copies.with_columns(recorded=extra), "knn").rows.clusters
    assert clusters.tolist() == list(range(200)) * 3


@pytest.mark.parametrize("name", ["cons.price.idx", "refractive_idx", "ID (mm)"])
def test_fractions_under_the_name_of_an_id_are_a_feature(name):
    experiment = prepare(snapshots(name, lambda entity: 93 + entity / 8), "knn")
    assert name in experiment.dataset.source.roles["numeric"]
    assert experiment.rows.groups is None


@pytest.mark.parametrize("name", ["subject", "device"])
def test_a_few_plain_words_are_categories_but_numbered_ones_are_groups(name):
    words = snapshots(name, lambda entity: ["x" * (e + 1) for e in entity], entities=12, each=30)
    assert prepare(words, "knn").rows.groups is None
    assert prepare(snapshots(name, entities=12, each=30), "knn").rows.groups.n_unique() == 12


def test_ids_given_as_a_sequence_are_grouped_as_a_column_is():
    frame = snapshots()
    data, ids = (frame["a", "b", "c"].to_numpy(), frame["label"]), frame["customer_id"].to_list()
    assert accuracy(evalkit.compare(data, "knn", id=ids)) < 0.72
    assert accuracy(evalkit.compare(data, "knn", id=ids, independent="id")) > 0.95


def test_the_domain_of_a_transfer_is_no_group():
    rng = np.random.default_rng(0)
    hospital, x = np.repeat(np.arange(12), 100), rng.normal(size=1200)
    frame = pl.DataFrame({"hospital_id": hospital, "x": x, "label": x + hospital / 6 > 1})
    report = evalkit.transfer(frame, "logistic", by="hospital_id")
    assert "grouped_by_id" not in findings(report)


def test_a_transfer_reports_duplicates_that_cross_the_given_groups():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"text": sentences(rng, 100), "label": [0, 1] * 50})
    frame = pl.concat([frame.with_columns(site=pl.Series(["a"] * 50 + ["b"] * 50))] * 6)
    frame = frame.with_columns(user=np.arange(600) // 2)
    grouped = evalkit.transfer(frame, "nb", by="site", group="user")
    assert "copies_in_training" in findings(grouped)
    assert "copies_in_training" not in findings(evalkit.transfer(frame, "nb", by="site"))


@pytest.mark.parametrize(("subjects", "classes", "each"), [(20, 4, 10), (150, 2, 1), (12, 3, 300)])
@pytest.mark.parametrize("spread", [0, 2])
def test_subjects_with_every_class_are_groups_if_their_rows_are_alike(
    subjects, classes, each, spread
):
    rng = np.random.default_rng(0)
    subject, label = np.divmod(np.arange(subjects * classes * each) // each, classes)
    x = spread * rng.normal(size=(subjects, 8))[subject] + rng.normal(size=(len(label), 8))
    frame = pl.DataFrame(x).with_columns(subject_id=subject, label=label)
    assert (prepare(frame, "knn").rows.groups is not None) == bool(spread)
    assert (prepare((x, label), "knn", id=subject).rows.groups is not None) == bool(spread)


@pytest.mark.parametrize("cells", [["a", "b", "c"], [1.5], [None, 1.5, 2.5]])
def test_an_id_beside_categories_constants_or_gaps_is_no_group(cells):
    rng = np.random.default_rng(0)
    x = [cells[at] for at in rng.integers(len(cells), size=300)]
    columns = {"user_id": np.arange(300) // 6, "x": x, "label": [0, 1] * 150}
    assert prepare(pl.DataFrame(columns), "tree").rows.groups is None
