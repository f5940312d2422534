"""Results that were made elsewhere: anyone's predictions as a `Run`, and tables of scores."""

from evalkit.elsewhere.assembly import Submitted

__all__ = ["Submitted"]
