"""Checks of an experiment's soundness. Each returns nothing, or the numbers behind a finding."""
