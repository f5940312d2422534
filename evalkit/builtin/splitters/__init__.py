from evalkit.builtin.splitters.ordered import (
    Contiguous,
    LeaveOneOut,
    Predefined,
    Progressive,
    RoundRobin,
)
from evalkit.builtin.splitters.shuffled import Holdout, Stratified
from evalkit.plugin import hookimpl

__all__ = [
    "Contiguous",
    "Holdout",
    "LeaveOneOut",
    "Predefined",
    "Progressive",
    "RoundRobin",
    "Stratified",
]


@hookimpl
def evalkit_splitters() -> list[type]:
    return [Stratified, Holdout, RoundRobin, Contiguous, LeaveOneOut, Predefined, Progressive]
