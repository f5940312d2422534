"""The conformance kit: named checks, chosen from what a component declares.

@pytest.mark.parametrize("check", checks(Centroid(), MaskNumbers()), ids=str)
def test_conformance(check):
    check()
"""

from evalkit.testing import classifiers, featurizers, preprocessors, splitters, strategies
from evalkit.testing.check import COMMON, Check
from evalkit.testing.splitters import assert_disjoint, assert_partition

__all__ = ["Check", "assert_disjoint", "assert_partition", "checks", "strategies"]

RULES = (*COMMON, *preprocessors.RULES, *featurizers.RULES, *classifiers.RULES, *splitters.RULES)


def checks(*components: object) -> list[Check]:
    """The checks that apply to these components. Calling one raises if it fails."""
    return [Check(each, rule) for each in components for rule in RULES if rule.applies(each)]
