"""A test file, or one to predict, keeps its ids and cannot change how training rows are read."""

import numpy as np
import pandas as pd
import pytest

from evalkit.core.errors import InputError

TEXTS = "label,text\na,one two\nb,three four\n"


@pytest.mark.parametrize(
    ("column", "options"), [("id", {}), ("ticket_id", {}), ("key", {"id": "key"})]
)
def test_its_ids_are_kept_though_the_training_file_has_none(load, write, column, options):
    new = write(f"{column},label,text\n7,a,five\nB9,b,six\n", "b.csv")
    for side in ("test", "unlabelled"):
        assert load(write(TEXTS), **{side: new}, **options).ids[2:].to_list() == ["7", "B9"]


def test_an_id_column_that_neither_file_has_is_refused(load, write):
    with pytest.raises(InputError, match="'key'"):
        load(write(TEXTS), test=write(TEXTS, "b.csv"), id="key")


def test_a_word_among_its_numbers_is_refused(load, write):
    train = write("k,z,label\n1,0,a\n2,0,b\n3,1,a\n")
    with pytest.raises(InputError, match=r"b.csv, line 3: 'k' holds numbers, but here '3\+'"):
        load(train, test=write("k,z,label\n1,0,a\n3+,1,b\n", "b.csv"))


def test_its_unseen_categories_do_not_turn_a_column_into_ids(load, write):
    new = "k,z\n" + "".join(f"new{row},1\n" for row in range(400))
    dataset = load(write("k,z,label\np,0,a\nq,0,b\np,1,a\n"), unlabelled=write(new, "b.csv"))
    assert dataset.source.roles["categorical"] == ("k",)


def test_its_unseen_libsvm_indices_add_no_features(load, write):
    dataset = load(
        write("+1 1:1 2:5\n-1 2:1\n", "a.svm"), test=write("+1 1:2 900:1\n-1 1:3\n", "b.svm")
    )
    assert dataset.inputs.matrix.toarray().tolist() == [[1, 5], [0, 1], [2, 0], [3, 0]]


def test_columns_with_another_role_are_kept_from_the_users_estimator(load):
    x = pd.DataFrame({"size": np.arange(6) / 4, "Leak": [0, 1] * 3, "team": list("ppqqrr")})
    given = load((x, [0, 1] * 3), ignore=["leak"], group="team").inputs.given
    assert list(given.columns) == ["size"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new.txt", "five\n\nsix\n"),
        ("new.txt", "five\r\n \r\nsix\r\n\r\n"),
        ("new.txt", "text\nfive\n\nsix\n"),
        ("new.csv", "text\nfive\n\nsix\n\n"),
        ("new.csv", 'text\nfive\n""\nsix\n'),
        ("new.csv", "text,label\nfive,\n,\n\nsix,\n"),
        ("new.jsonl", '{"text": "five"}\n{}\n\n{"text": "six"}\n'),
    ],
)
def test_an_empty_text_to_predict_keeps_its_place(load, write, name, content):
    dataset = load(write(TEXTS), unlabelled=write(content, name))
    assert dataset.inputs.text[2:].to_list() == ["five", "", "six"]
    assert dataset.positions[2:].tolist() == [0, 1, 2]


@pytest.mark.parametrize("content", ["k,z\n,\n5,6\n,\n", ",\n5,6\n,\n\n", "k\tz\n\t\n5\t6\n\t\n"])
def test_an_empty_row_to_predict_keeps_its_place(load, write, content):
    dataset = load(write("k,z,label\n1,2,a\n3,4,b\n"), unlabelled=write(content, "b.csv"))
    assert dataset.inputs.table[2:].rows() == [(None, None), (5, 6), (None, None)]


@pytest.mark.parametrize(
    ("training", "rows"),
    [
        ("text,label\ngood film,a\nbad film,b\n", "7,good play\n8,bad play\n9,bad film\n"),
        ("x,y,label\n0.5,1.5,a\n2.5,3.5,b\n", "7,0.5,1.5\n8,2.5,3.5\n9,2.5,0.5\n"),
    ],
)
def test_rows_to_predict_with_ids_and_no_header_are_not_shifted(load, tmp_path, training, rows):
    (tmp_path / "train.csv").write_text(training)
    (tmp_path / "new.csv").write_text(rows)
    with pytest.raises(InputError, match=r"no header, and its column . does not hold labels"):
        load(tmp_path / "train.csv", unlabelled=tmp_path / "new.csv")
