import numpy as np


def test_an_archives_groups_are_used_and_its_other_arrays_are_named(load, write):
    np.savez(write(b"", "a.npz"), X=np.eye(3), y=[0, 1, 0], groups=[5, 5, 6], weights=[1, 2, 3])
    dataset = load("a.npz")
    assert dataset.groups.to_list() == ["5", "5", "6"]
    assert "and not 'weights'" in dataset.findings[0].message
    assert load("a.npz", ignore=["groups"]).groups is None
