"""These run the real all-MiniLM-L6-v2, which is downloaded once (90 MB)."""

import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from evalkit_embeddings import Embed
from evalkit_embeddings.encoder import Encoder
from huggingface_hub import hf_hub_download

import evalkit
from evalkit.testing import checks


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the model."""
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda self, texts: seen.extend(texts) or encode(self, texts)
    )
    return seen


def vectors(texts, **settings):
    return Embed(**settings).extract(pl.Series(texts)).values


@pytest.mark.parametrize("check", checks(Embed(cache=False)), ids=str)
def test_conformance(check):
    check()


def test_similarities_are_those_that_the_models_makers_publish():
    """The figures are from the Sentence Transformers quickstart."""
    found = vectors(
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    )
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(found @ found.T, expected, atol=2e-4)


def test_each_distinct_text_is_embedded_once_across_runs(embedded, cache):
    first = vectors(["private words", "b", "private words"])
    second = vectors(["c", "private words"])
    assert embedded == ["b", "private words", "c"]
    assert first[0].tolist() == first[2].tolist() == second[1].tolist()
    assert not any(b"private words" in path.read_bytes() for path in cache.iterdir())


def test_other_settings_do_not_reuse_the_cache(embedded):
    assert not np.allclose(vectors(["one two"]), vectors(["one two"], pooling="cls"))
    assert embedded == ["one two"] * 2


def test_without_the_cache_nothing_is_written(cache):
    assert vectors(["word " * 5000], cache=False).shape == (1, 384)
    assert not cache.exists()


def test_a_local_folder_is_a_model(tmp_path):
    with pytest.raises(evalkit.EvalkitError, match=r"cannot get onnx/model\.onnx"):
        evalkit.compare("example:tickets", [f"embed({str(tmp_path)!r})+logistic"])
    for name in ("onnx/model.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(Embed.model, name), tmp_path)
    assert vectors(["a"], model=str(tmp_path), cache=False).tolist() == vectors(["a"]).tolist()


def test_the_command_gives_the_same_with_one_job_and_two(tmp_path):
    def systems(jobs):
        pipelines = ["embed+logistic(C=10)", "embed+svm", "tfidf+logistic(C=10)"]
        command = [sys.executable, "-m", "evalkit", "compare", "example:tickets", *pipelines]
        output = subprocess.check_output(
            [*command, "--jobs", jobs, "--format", "json"], cwd=tmp_path
        )
        return [each["fold_correct"] for each in json.loads(output)["systems"]]

    one = systems("1")
    assert one == systems("2")
    assert sum(one[0]) > sum(one[2])


def test_loading_the_plugin_imports_nothing_heavy():
    heavy = {"onnxruntime", "tokenizers", "huggingface_hub"}
    code = f"import sys, evalkit_embeddings; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
