from evalkit.plugin import hookimpl
from evalkit_starter.by_time import ByTime
from evalkit_starter.centroid import Centroid
from evalkit_starter.mask_numbers import MaskNumbers
from evalkit_starter.readability import Readability

__all__ = ["ByTime", "Centroid", "MaskNumbers", "Readability"]


@hookimpl
def evalkit_preprocessors() -> list[type]:
    return [MaskNumbers]


@hookimpl
def evalkit_featurizers() -> list[type]:
    return [Readability]


@hookimpl
def evalkit_classifiers() -> list[type]:
    return [Centroid]


@hookimpl
def evalkit_splitters() -> list[type]:
    return [ByTime]
