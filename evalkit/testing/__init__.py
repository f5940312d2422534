"""The conformance kit: named checks, chosen from what a component declares.

@pytest.mark.parametrize("check", checks(Centroid(), MaskNumbers()), ids=str)
def test_conformance(check):
    check()
"""

from evalkit.testing import check, classifiers, featurizers, preprocessors, splitters, strategies
from evalkit.testing.check import Check, Rule
from evalkit.testing.splitters import assert_disjoint, assert_partition

__all__ = ["Check", "assert_disjoint", "assert_partition", "checks", "strategies"]

_MODULES = (check, preprocessors, featurizers, classifiers, splitters)
RULES = [rule for module in _MODULES for rule in vars(module).values() if isinstance(rule, Rule)]


def checks(*components: object) -> list[Check]:
    """Return the checks that apply to these components. Calling a check raises if it fails."""
    return [Check(c, rule) for c in components for rule in RULES if rule.applies(c)]
