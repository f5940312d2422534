import numpy as np
import polars as pl
import pytest

from evalkit.core.errors import InputError, UsageError
from evalkit.core.target import NO_CLASS
from evalkit.io.labels import encode_labels, find_positive_class, match_labels
from tests.experiments import prepare


def encode(*files):
    labels = encode_labels([pl.Series(file) for file in files])
    spelled = [[labels.classes[c] if c >= 0 else None for c in codes] for codes in labels.codes]
    return spelled, [finding.code for finding in labels.findings]


def test_labels_are_text_as_spelled():
    labels = ["NA", "None", "null", "nan", "+1", "007", "C", "C++", "-2", "2", "?"]
    assert encode(labels) == ([labels], [])


def test_padding_is_trimmed_and_blank_is_no_label():
    assert encode([" a", "a\xa0", " ", None]) == ([["a", "a", None, None]], [])


@pytest.mark.parametrize(
    ("common", "twin"),
    [("spam", "Spam"), (">50K", ">50K."), ("a_b", "a b"), ("é", "e\u0301"), ("1", "1.0")],
)
def test_nearly_equal_labels_are_merged_and_reported(common, twin):
    assert encode([twin, common, common]) == ([[common] * 3], ["labels_merged"][common == "1" :])
    assert encode([common], [twin, twin])[0] == [[common], [common] * 2]


def test_equal_numbers_match_across_files_one_to_one():
    assert encode(["+1", "1.10"], ["1", "1.1"]) == ([["+1", "1.10"]] * 2, [])
    assert encode([1, 0], [1.0, -0.0]) == ([["1", "0"]] * 2, [])
    assert encode(["1.1", "1.10"], ["1.10"]) == ([["1.1", "1.10"], ["1.10"]], ["labels_kept_apart"])


def test_an_alphabet_keeps_both_cases():
    letters = list("abcdefghijklABCDEFGHIJKL")
    assert encode(letters) == ([letters], [])


def test_a_row_without_a_label_is_left_out_and_counted(load, write):
    dataset = load(write('id,label,text\nw,a,"b\nc"\nx,,d\ny,b,e\nz, ,f\n'))
    assert (dataset.positions.tolist(), dataset.ids.to_list()) == ([0, 2], ["w", "y"])
    assert dataset.columns.height == 2
    assert dataset.findings[0].message == (
        "2 rows have no label and were left out (first: a.csv, line 4)."
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([f"u{i}" for i in range(30)], "30 different values in 30 rows"),
        (list(range(200_000)), "200,000 different values"),
        ([i / 4 for i in range(30)] * 5, "continuous values"),
        (["a", "b", "a|b", "a"], "several labels on a row, such as 'a|b'"),
        (["['a', 'b']", "['c']"], "several labels"),
        (["a", "A", "a"], "only one class, 'a'"),
        (["", ""], "no labels"),
    ],
    ids=lambda value: str(value[:20])[:20],
)
def test_what_is_not_classes_is_refused(load, labels, message):
    with pytest.raises(InputError, match=message):
        load(pl.DataFrame({"label": labels}).with_columns(text=pl.lit("a b")))


def test_a_test_set_that_shares_no_class_is_refused(load):
    with pytest.raises(InputError, match="'0', '1' labels, and none of the classes 'no', 'yes'"):
        load((["a", "b"], ["no", "yes"]), test=(["a", "b"], [0, 1]))


ALPHABET = [*"ABCDEFGHIJKLabcdefghijkl", "space"]


@pytest.mark.parametrize(
    ("spellings", "classes", "expected"),
    [
        (["Spam.", " ham", "eggs", ""], ["ham", "spam"], [1, 0, NO_CLASS, NO_CLASS]),
        (["1.0", "-1"], ["+1", "-1"], [0, 1]),
        (["True", "false"], ["0", "1"], [1, 0]),
        (["1", "0"], ["False", "True"], [1, 0]),
        (["1.10", "1.100"], ["1.1", "1.10"], [1, NO_CLASS]),
        (["a", "A"], ALPHABET, [12, 0]),
        ([], ["a", "b"], []),
    ],
)
def test_spellings_are_matched_to_classes(spellings, classes, expected):
    assert match_labels(spellings, classes).tolist() == expected


@pytest.mark.parametrize(
    ("classes", "asked", "expected"),
    [
        (["ham", "spam"], " HAM", "ham"),
        (["+1", "-1"], 1, "+1"),
        (["0", "4"], 0.0, "0"),
        (["False", "True"], False, "False"),
        (["1.1", "1.10"], "1.1", "1.1"),
        (ALPHABET, "a", "a"),
        (ALPHABET, "SPACE", "space"),
        ([f"c{i}" for i in range(10_000)], "C77", "c77"),
        (["+1", "-1"], None, "+1"),
        (["+1", "1", "2"], None, "1"),
        (["POS", "neg"], None, "POS"),
        (["Positive", "Yes", "no"], None, "Yes"),
        (["0", "4"], None, "4"),
    ],
)
def test_the_positive_class_is_the_one_asked_for_or_conventional(classes, asked, expected):
    assert classes[find_positive_class(classes, np.arange(len(classes)), asked)] == expected


def test_the_positive_class_is_otherwise_the_rarest_present():
    classes, y_true = ["a", "b", "yes"], np.array([0, 1, 1])
    assert find_positive_class(classes, y_true, None) == 0
    with pytest.raises(UsageError, match=r"'yess' is not a class\. Did you mean 'yes'"):
        find_positive_class(classes, y_true, "yess")


@pytest.mark.parametrize(("asked", "expected"), [(None, 1), ("a", 0)])
def test_a_files_positive_class_holds_unless_another_is_asked_for(asked, expected, write):
    path = write("%pos-label #b\n#a one word\n#b two words\n#b three words\n", "a.txt")
    assert prepare(path, "nb", positive=asked).rows.target.positive == expected
