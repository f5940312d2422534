import json

import polars as pl
import pytest

import evalkit
from evalkit.core.errors import InputError


@pytest.fixture
def save(write):
    def save(name, codes, names, column="label", **others):
        features = {column: {"names": names, "_type": "ClassLabel"}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        frame = pl.DataFrame({"text": ["some words"] * len(codes), column: codes, **others})
        frame.write_parquet(write(b"", name), metadata=metadata)
        return name

    return save


def labels(dataset):
    return [dataset.target.classes[code] for code in dataset.target.values]


def test_classes_are_matched_by_name_across_files(load, save):
    train, test = save("a.parquet", [0, 1], ["neg", "pos"]), save("b.pq", [0, 1], ["pos", "neg"])
    assert labels(load(train, test=test)) == ["neg", "pos", "pos", "neg"]
    save("parts/part-0.parquet", [0, 1], ["x", "y"]), save("parts/part-1.parquet", [0], ["z", "x"])
    assert labels(load("parts")) == ["x", "y", "z"]


@pytest.mark.parametrize("column", ["label", "topic"])
def test_minus_one_is_no_label(load, save, column):
    dataset = load(save("a.parquet", [1, -1, 0, None], ["b", "a"], column, stars=[1, 2, 3, 4]))
    assert labels(dataset) == ["a", "b"]
    assert "2 rows have no label" in dataset.findings[0].message


def test_minus_one_is_a_class_without_the_metadata(load, write):
    pl.DataFrame({"x": [1, 2], "label": [-1, 1]}).write_parquet(write(b"", "a.parquet"))
    assert labels(load("a.parquet")) == ["-1", "1"]


def test_a_number_without_a_name_is_refused(load, save):
    with pytest.raises(InputError, match=r"row 2: 'label' is 2, but .* only 2 classes"):
        load(save("a.parquet", [0, 2], ["a", "b"]))


@pytest.mark.parametrize("predicted", [[0, 1, 1, 1], ["pos", "neg", "neg", "neg"]])
def test_predictions_may_be_class_numbers_or_names(save, predicted):
    truth = save("a.parquet", [0, 1, 0, 1], ["pos", "neg"])
    both = save("b.parquet", [0, 1, 0, 1], ["pos", "neg"], prediction=predicted)
    for arguments in ((truth, {"m": predicted}), (None, [both])):
        system = evalkit.compare_predictions(*arguments).to_dict()["systems"][0]
        assert system["metrics"]["accuracy"]["value"] == 0.75
