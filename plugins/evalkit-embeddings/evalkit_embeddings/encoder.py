"""Runs a sentence transformer with ONNX Runtime."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import polars as pl
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

Vectors = dict[str, NDArray[np.float32]]
_TOKENS_IN_A_BATCH = 2048
_TEXTS_AT_ONCE = 20_000


class Encoder:
    def __init__(self, model: str, pooling: str | None, max_tokens: int) -> None:
        self._weights = _file(model, "onnx/model.onnx", "model.onnx")
        self._vocabulary = _file(model, "tokenizer.json")
        self._pooling = pooling or _own_pooling(model)
        self._max_tokens = max_tokens
        tokenizer = Tokenizer.from_file(str(self._vocabulary))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_tokens)
        self._tokenizer = tokenizer.compile()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the weights, tokenizer and settings that determine the embeddings."""
        digest = hashlib.sha256(f"{self._pooling} {self._max_tokens}".encode())
        for path in (self._weights, self._vocabulary):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:32]

    @cached_property
    def _session(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = pl.thread_pool_size()
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self._weights, options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str]) -> Iterator[Vectors]:
        """Embed texts in batches of equal length, since padding costs time and alters vectors."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            chunk = texts[start : start + _TEXTS_AT_ONCE]
            by_length: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
            for text, encoding in zip(chunk, self._tokenizer.encode_batch(chunk), strict=True):
                by_length[len(encoding.ids)][text] = list(encoding.ids)
            for length, tokens in by_length.items():
                names, size = list(tokens), max(1, _TOKENS_IN_A_BATCH // length)
                for batch in (names[at : at + size] for at in range(0, len(names), size)):
                    ids = np.array([tokens[text] for text in batch], np.int64)
                    yield dict(zip(batch, self._embed(ids), strict=True))

    def _embed(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        inputs = {each.name: offered[each.name] for each in self._session.get_inputs()}
        states = self._session.run(None, inputs)[0]
        pooled = states[:, 0] if self._pooling == "cls" else states.mean(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


def _found(model: str, name: str) -> Path | None:
    if (folder := Path(model).expanduser()).is_dir():
        return folder / name if (folder / name).is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return Path(hf_hub_download(model, name))
    except EntryNotFoundError:
        return None


def _file(model: str, *names: str) -> Path:
    for name in names:
        if path := _found(model, name):
            return path
    raise ValueError(
        f"cannot get {names[0]} of {model!r}. Name a folder, or a Hugging Face model that has an "
        "ONNX export, and check the connection."
    )


def _own_pooling(model: str) -> str:
    path = _found(model, "1_Pooling/config.json")
    return "cls" if path and json.loads(path.read_bytes()).get("pooling_mode_cls_token") else "mean"
