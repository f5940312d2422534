"""Most tests run a tiny model. Two download all-MiniLM-L6-v2 (90 MB), and skip without the hub."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import tiny_model
from evalkit_embeddings import Embed
from evalkit_embeddings.encoder import Encoder
from huggingface_hub import get_hf_file_metadata, hf_hub_url

import evalkit
from evalkit.testing import checks

# A relative path, because the conformance checks are created before any fixture runs.
TINY = "tiny-model"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The tiny model's folder, inside the working directory."""
    monkeypatch.chdir(tmp_path)
    return tiny_model.write(tmp_path / TINY)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_model():
    """Probes the hub with one request, because a download would retry for a long time."""
    try:
        get_hf_file_metadata(hf_hub_url(Embed.model, "tokenizer.json"), timeout=10)
    except Exception as error:  # Its type depends on the HTTP library that the hub client uses.
        pytest.skip(f"cannot reach {Embed.model} on the hub: {type(error).__name__}")
    return Embed.model


@pytest.fixture
def embedded(monkeypatch):
    """The texts that reach the model."""
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda self, texts: seen.extend(texts) or encode(self, texts)
    )
    return seen


def assert_vectors(texts, tokens, *, first_token=False, seed=0, **settings):
    """Compares with the tiny model's formula, computed without ONNX Runtime or a tokenizer."""
    expected = []
    for words in tokens:
        ids = [tiny_model.VOCABULARY[word] for word in ["[CLS]", *words.split(), "[SEP]"]]
        rows = tiny_model.embeddings(seed)[ids].astype(float)
        vector = rows[0] + rows.mean(axis=0) / 2 if first_token else rows.sum(axis=0)
        expected.append(vector / np.sqrt(vector @ vector))
    np.testing.assert_allclose(vectors(texts, **settings), expected, atol=1e-5)


def vectors(texts, model=TINY, **settings):
    return Embed(model, **settings).extract(pl.Series(texts)).values


def correct_by_fold(*arguments):
    command = [sys.executable, "-m", "evalkit", "compare", "example:tickets", *arguments]
    output = subprocess.check_output([*command, "--format", "json"])
    return [each["fold_correct"] for each in json.loads(output)["systems"]]


@pytest.mark.parametrize("check", checks(Embed(TINY, cache=False)), ids=str)
def test_conformance(check):
    check()


def test_a_vector_is_the_normalized_mean_of_the_hidden_states():
    assert_vectors(["Two b", "", "one zebra a", "a c"], ["two b", "", "one [UNK] a", "a c"])


def test_rows_keep_their_order_across_batches():
    words = ["one", "c", "two", "a", "b"]
    texts = [f"{first} " * 200 + second for first in words for second in words]
    assert_vectors(texts, texts)


def test_pooling_is_the_models_own_unless_it_is_given(folder):
    assert_vectors(["one two"], ["one two"], first_token=True, pooling="cls")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert_vectors(["one two"], ["one two"], first_token=True)
    assert_vectors(["one two"], ["one two"], pooling="mean")


def test_the_prefix_goes_before_each_text():
    assert_vectors(["a", "b"], ["query : a", "query : b"], prefix="query: ")


def test_long_texts_are_truncated():
    assert_vectors(["one two a b c"], ["one two"], max_tokens=4)


def test_each_distinct_text_is_embedded_once_across_runs(embedded, cache):
    first = vectors(["private words", "b", "private words"])
    second = vectors(["c", "private words"])
    assert embedded == ["b", "private words", "c"]
    assert first[0].tolist() == first[2].tolist() == second[1].tolist()
    assert not any(b"private words" in path.read_bytes() for path in cache.iterdir())


def test_other_settings_or_weights_do_not_reuse_the_cache(folder):
    assert_vectors(["one two"], ["one two"])
    assert_vectors(["one two"], ["one two"], first_token=True, pooling="cls")
    assert_vectors(["one two"], ["one"], max_tokens=3)
    tiny_model.write(folder, seed=1)
    assert_vectors(["one two"], ["one two"], seed=1)


def test_without_the_cache_nothing_is_written(cache):
    assert_vectors(["a " * 5000], ["a " * 254], cache=False)
    assert not cache.exists()


def test_the_weights_may_be_in_a_subfolder_as_on_the_hub(folder):
    (folder / "onnx").mkdir()
    (folder / "model.onnx").rename(folder / "onnx/model.onnx")
    assert_vectors(["a"], ["a"])


def test_a_folder_without_weights_is_refused(folder):
    (folder / "model.onnx").unlink()
    with pytest.raises(evalkit.EvalkitError, match=r"cannot get onnx/model\.onnx"):
        evalkit.compare("example:tickets", [f"embed({TINY!r})+logistic"])


def test_the_command_gives_the_same_with_one_job_and_two():
    pipelines = [f"embed({TINY!r})+logistic(C=10)", f"embed({TINY!r})+svm"]
    assert correct_by_fold(*pipelines, "--jobs", "1") == correct_by_fold(*pipelines, "--jobs", "2")


def test_loading_the_plugin_imports_nothing_heavy():
    heavy = {"onnxruntime", "tokenizers", "huggingface_hub"}
    code = f"import sys, evalkit_embeddings; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_real_model_gives_the_similarities_that_its_makers_publish(real_model):
    """The figures are from the Sentence Transformers quickstart."""
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    found = vectors(texts, real_model)
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    assert found.shape == (3, 384)
    np.testing.assert_allclose(found @ found.T, expected, atol=2e-4)


@pytest.mark.usefixtures("real_model")
def test_the_real_model_beats_tfidf_on_the_example():
    pipelines = ["embed+logistic(C=10)", "tfidf+logistic(C=10)"]
    embed, tfidf = evalkit.compare("example:tickets", pipelines).to_dict()["systems"]
    assert embed["correct"] > tfidf["correct"]
