import re
from dataclasses import dataclass

from evalkit.plugin import TokenStep, param


@dataclass(frozen=True)
class MaskNumbers(TokenStep):
    """Replace each run of digits, so that order 1041 and order 77 look alike."""

    mask: str = param("0", "What stands for a number.")

    def replace(self, token: str) -> str:
        return re.sub(r"\d+", lambda _: self.mask, token)
