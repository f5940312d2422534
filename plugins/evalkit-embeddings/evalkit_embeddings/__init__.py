"""Sentence embeddings as a featurizer. Slow imports are deferred until it is used."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from evalkit.plugin import Features, Featurizer, Inputs, Traits, hookimpl, param, progress

if TYPE_CHECKING:
    from evalkit_embeddings.encoder import Encoder


@dataclass(frozen=True)
class Embed(Featurizer):
    """Unit-length sentence embeddings from a transformer in ONNX format.

    Each distinct text is embedded once, and cached on disk for later runs.
    """

    threads = True

    model: str = param("Xenova/all-MiniLM-L6-v2", "A Hugging Face model, or a local folder.")
    pooling: Literal["mean", "cls"] | None = param(None, "Default: the model's setting, or mean.")
    max_tokens: int = param(256, "Longer texts are truncated.", at_least=3)
    prefix: str = param("", "Prepended to each text. E5 models need 'query: '.")
    cache: bool = param(True, "Store the vectors (not the texts) in the user's cache folder.")

    @cached_property
    def encoder(self) -> "Encoder":
        from evalkit_embeddings.encoder import Encoder

        return Encoder(self.model, self.pooling, self.max_tokens)

    def prepare(self) -> None:
        _ = self.encoder

    def gives(self, inputs: Inputs) -> Traits:
        return Traits(negative=True)

    def extract(self, source: pl.Series) -> Features:
        from evalkit_embeddings.cache import Cache

        distinct = source.unique().sort()
        texts = (self.prefix + distinct).to_list()
        with Cache(self.encoder.fingerprint if self.cache else None) as cache:
            vectors = cache.read(texts)
            new = [text for text in texts if text not in vectors]
            with progress("Embedding", len(new)) as advance:
                for batch in self.encoder.encode(new):
                    cache.write(batch)
                    vectors |= batch
                    advance(len(batch))
        places = source.rank("dense").to_numpy() - 1
        return Features(np.stack([vectors[text] for text in texts])[places])

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the parameters: workers receive the vectors and do not need the model."""
        return self.arguments


@hookimpl
def evalkit_featurizers() -> list[type]:
    return [Embed]
