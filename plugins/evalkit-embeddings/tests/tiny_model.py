"""Builds a tiny ONNX model and its tokenizer, so that tests need no model hub.

A token's hidden state is its word embedding plus half of the mean embedding of its text. As in a
transformer, every token therefore affects every state, and padding would change the result.

Run `python tiny_model.py FOLDER` to write the model to a folder.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx

WORDS = "[UNK] [CLS] [SEP] [PAD] a b c one two private words query : refund parcel charged box"
VOCABULARY = {word: index for index, word in enumerate(WORDS.split())}
DIMENSIONS = 8

GRAPH = f"""
<ir_version: 9, opset_import: ["" : 17]>
tiny (int64[rows, tokens] input_ids, int64[rows, tokens] attention_mask)
    => (float[rows, tokens, {DIMENSIONS}] last_hidden_state)
<float half = {{0.5}}, int64[1] last_axis = {{2}}>
{{
    embedded = Gather(embeddings, input_ids)
    weights = Cast<to = 1>(attention_mask)
    mask = Unsqueeze(weights, last_axis)
    masked = Mul(embedded, mask)
    mean = ReduceMean<axes = [1]>(masked)
    context = Mul(mean, half)
    last_hidden_state = Add(embedded, context)
}}
"""

TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    # Published tokenizers often ask for padding, which the encoder must switch off.
    "padding": {
        "strategy": {"Fixed": 32},
        "direction": "Right",
        "pad_id": 3,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    },
    "model": {
        "type": "WordPiece",
        "vocab": VOCABULARY,
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    },
}


def embeddings(seed=0):
    return np.random.default_rng(seed).normal(size=(len(VOCABULARY), DIMENSIONS)).astype(np.float32)


def write(folder, seed=0):
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.append(onnx.numpy_helper.from_array(embeddings(seed), "embeddings"))
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    return folder


if __name__ == "__main__":
    write(Path(sys.argv[1]))
