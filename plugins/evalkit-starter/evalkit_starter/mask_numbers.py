import re
from dataclasses import dataclass

from evalkit.plugin import TokenStep, param


@dataclass(frozen=True)
class MaskNumbers(TokenStep):
    """Replace each number with a mask, so that "order 1041" and "order 77" match."""

    mask: str = param("0", "The text that replaces each number.")

    def replace(self, token: str) -> str:
        return re.sub(r"\d+", lambda _: self.mask, token)
