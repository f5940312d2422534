from pathlib import Path

import pytest

from evalkit.core.options import ReadOptions
from evalkit.io.datasets import load_dataset
from evalkit.io.labels import read_classes
from evalkit.pipeline.registry import Registry


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def load(registry):
    def load(data, test=None, unlabelled=None, **options):
        return load_dataset(data, ReadOptions(**options), registry, read_classes, test, unlabelled)

    return load


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the working directory, so that messages hold its bare name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="a.csv"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def rows():
    """A data set as plain tuples: the label, then the text or the features."""

    def rows(dataset):
        inputs = dataset.inputs
        if inputs.kind == "matrix":
            dense = inputs.matrix.toarray() if hasattr(inputs.matrix, "toarray") else inputs.matrix
            values = dense.tolist()
        else:
            values = inputs.table.rows() if inputs.text is None else zip(inputs.text)
        labels = [
            dataset.target.classes[code] if code >= 0 else None for code in dataset.target.values
        ]
        return [(label, *row) for label, row in zip(labels, values, strict=True)]

    return rows
