"""The built-in splitters, for cross-validation and holdout evaluation."""

from evalkit.builtin.splitters import unstratified
from evalkit.builtin.splitters.stratified import Holdout, Shuffled, Stratified
from evalkit.plugin import hookimpl

__all__ = ["Holdout", "Stratified"]


@hookimpl
def evalkit_splitters() -> list[type]:
    return [Stratified, Shuffled, Holdout, *unstratified.SPLITTERS]
