"""The labels of regression and of multi-label tasks never pass for classes."""

import polars as pl
import pytest

import evalkit
from evalkit.core.errors import InputError
from tests.experiments import cli, cli_json, prepare


def table(labels):
    return pl.DataFrame({"x": [i / 7 for i in range(len(labels))], "label": labels})


@pytest.mark.parametrize(
    "labels",
    [
        [1, 2, 3, 4, 5] * 6,
        [0.5, 1, 1.5, 2] * 6,
        [100 * i for i in range(20)] * 3,
        [i for i in range(40) if i != 7] * 3,
        list(range(-1, 30)) * 3,
        ["(0, 10]", "(10, 20]", "[20, 30]"] * 6,
        ["['a']", "['b']"] * 6,
        ["Paris, Texas", "Paris, France", "Rome"] * 6,
    ],
    ids=lambda labels: str(labels[:3]),
)
def test_classes_need_no_option(labels):
    assert len(prepare(table(labels), None).rows.target.classes) == len(set(labels))


@pytest.mark.parametrize("spelling", ["{}.25", "{},25", "${}.50", "{}.5%", "1,0{}.75"])
@pytest.mark.parametrize("stray", [[], ["NA"], ["over 40"]])
def test_fractions_are_a_regression(spelling, stray):
    frame = table([spelling.format(i) for i in range(10, 40)] * 6 + stray)
    with pytest.raises(InputError, match=r"continuous values.* regression .*--task classification"):
        prepare(frame, "logistic")
    assert len(prepare(frame, "tree", task="classification").rows.target.classes) >= 30


@pytest.mark.parametrize("codes", [range(18, 60), range(100, 4300, 100), range(-20, 22)])
def test_other_whole_numbers_are_classes_if_the_options_imply_it(codes):
    frame = table(list(codes) * 5)
    with pytest.raises(InputError, match=r"42 different values.* regression .*--task classif"):
        prepare(frame, None)
    for options in ({"metric": "macro_f1"}, {"task": "classification"}):
        assert len(prepare(frame, None, **options).rows.target.classes) == 42
    assert len(evalkit.predict(frame, "tree", on=frame)) == 210


@pytest.mark.parametrize("copies", [1, 2, 4])
def test_whole_numbers_with_few_rows_each_are_asked_about_despite_a_classifier(write, copies):
    path = write(table(list(range(1000, 4000, 100)) * copies).write_csv())
    done = cli("compare", path, "tree", "--metric", "accuracy")
    assert (done.exit_code, "--task classification" in done.stderr) == (2, True)
    report = cli_json("compare", path, "tree", "--task", "classification")
    assert len(report["data"]["classes"]) == 30


def test_the_true_labels_of_predictions_follow_the_same_rule(write):
    ages = list(range(18, 60)) * 5
    path = write(pl.DataFrame({"label": ages, "prediction": [a + 1 for a in ages]}).write_csv())
    done = cli("compare", "--predictions", path)
    assert (done.exit_code, "--task classification" in done.stderr) == (2, True)
    for option in (["--task", "classification"], ["--metric", "accuracy"]):
        assert len(cli_json("compare", "--predictions", path, *option)["data"]["classes"]) == 42


def test_ids_are_no_classes_whatever_the_task():
    with pytest.raises(InputError, match="it is an id"):
        prepare(table([f"u{i}" for i in range(30)]), "tree", task="classification")


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", "a,b"],
        ["a", "b", "a; b", "c; d"],
        ["3", "17", "3,17", "5"],
        ["[1, 2]", "[3]", "[]"],
        ["[0 1 1]", "[1 0 0]"],
        ["['a' 'b']", "['c']"],
        ["('a', 'b')", "('c',)"],
        ["{a,b}", "{c}"],
        ["__label__a __label__b", "__label__c"],
        [f"t{i}|t{j}" for i in range(20) for j in range(i)] + ["t0", "t1"],
    ],
    ids=lambda labels: str(labels[:3]),
)
def test_lists_and_joined_labels_are_multi_label(labels):
    with pytest.raises(InputError, match=r"multi-label.*--task classification"):
        prepare(table(labels), "tree")
    classes = prepare(table(labels * 3), "tree", task="classification").rows.target.classes
    assert len(classes) == len(labels)


@pytest.mark.parametrize("kind", [list, tuple, set])
def test_pythons_collections_are_multi_label(load, kind):
    with pytest.raises(InputError, match="multi-label"):
        load((["one", "two"], [kind("ab"), kind("c")]))


def test_several_label_columns_or_tokens_are_multi_label(load, write):
    with pytest.raises(InputError, match="multi-label"):
        load(write("x,a,b\n1,0,1\n2,1,1\n"), label="a,b")
    with pytest.raises(InputError, match="multi-label"):
        load(write("__label__a __label__b one\n__label__a two\n", "a.txt"))


def arff(numeric, binary):
    header = [f"@attribute {name} numeric" for name in numeric]
    header += [f"@attribute {name} {{0,1}}" for name in binary]
    return "\n".join(["@relation r", *header, "@data", *(",".join(v * len(header)) for v in "01")])


@pytest.mark.parametrize(
    ("numeric", "binary"),
    [(["x"], ["happy", "sad", "calm"]), ([], ["cough", "fever", "Class-1", "Class-2", "Class-3"])],
)
def test_a_block_of_labels_in_an_arff_file_is_asked_about(load, write, numeric, binary):
    path = write(arff(numeric, binary), "a.arff")
    with pytest.raises(
        InputError, match=f"3 columns of 0 and 1.*multi-label.*--label {binary[-1]}"
    ):
        load(path)
    assert load(path, label=binary[-1]).inputs.table.columns == numeric + binary[:-1]


@pytest.mark.parametrize(
    ("numeric", "binary"),
    [(["x"], ["a", "b", "class"]), (["x"], ["smokes", "ill"]), ([], ["f1", "f2", "f3", "ill"])],
)
def test_binary_features_in_an_arff_file_are_no_labels(load, write, numeric, binary):
    assert load(write(arff(numeric, binary), "a.arff")).source.roles["label"] == (binary[-1],)
