"""Merges the sections' data into the JSON report."""

import json
import re
from collections.abc import Iterable
from functools import reduce
from typing import Any

from evalkit.core.arrays import to_json_value

_FORMAT = 1
_MAX_INDENTED_LENGTH = 1_000_000
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\snul]+\]")


def to_json(parts: Iterable[dict[str, Any]]) -> str:
    """Merge the parts into compact JSON."""
    merged = reduce(_merge, parts, {"format": _FORMAT})
    return json.dumps(merged, allow_nan=False, default=to_json_value)


def indent(compact: str) -> str:
    """Indent JSON that is not too long, keeping each list of numbers on one line."""
    if len(compact) > _MAX_INDENTED_LENGTH:
        return compact
    indented = json.dumps(json.loads(compact), indent=2)
    return _LIST_OF_NUMBERS.sub(lambda found: f"[{' '.join(found[0][1:-1].split())}]", indented)


def _merge(first: Any, second: Any) -> Any:
    if isinstance(first, list):
        return [_merge(a, b) for a, b in zip(first, second, strict=True)]
    return first | {k: _merge(first[k], v) if k in first else v for k, v in second.items()}
