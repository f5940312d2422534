import json

import pytest

from evalkit.core.errors import InputError


def annotation(flag=None, **answers):
    result = [{"from_name": name, "value": {"choices": each}} for name, each in answers.items()]
    return {"result": result} | ({flag: True} if flag else {})


@pytest.fixture
def export(write):
    def export(*tasks):
        tasks = [[annotation(mood=["sad"])], *tasks]
        records = [
            {"id": i, "annotations": each, "data": {"text": f"text {i}"}, "updated_by": i}
            for i, each in enumerate(tasks)
        ]
        return write(json.dumps(records, indent=1), "export.json")

    return export


def test_the_choice_is_the_label(load, rows, export):
    glad, sad = annotation(mood=["glad"]), annotation(mood=["sad"])
    skipped, trusted = (
        annotation(flag, mood=["glad"]) for flag in ("was_cancelled", "ground_truth")
    )
    dataset = load(export([glad, glad], [], [skipped, sad], [sad, trusted]))
    expected = [("sad", "text 0"), ("glad", "text 1"), ("sad", "text 3"), ("glad", "text 4")]
    assert (rows(dataset), dataset.inputs.table) == (expected, None)
    assert "1 row has no label" in dataset.findings[0].message


def test_one_of_several_questions_must_be_named(load, export):
    file = export([annotation(mood=["glad"], topic=["food"])])
    with pytest.raises(InputError, match="--label with one of 'mood', 'topic'"):
        load(file)
    dataset = load(file, label="mood")
    assert (dataset.target.classes, dataset.inputs.table) == (("glad", "sad"), None)
    assert "'topic'" in dataset.findings[0].message


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ([annotation(mood=["glad"]), annotation(mood=["sad"])], "task 1: the annotators disagree"),
        ([annotation(mood=["glad", "sad"])], "multi-label: task 1"),
    ],
)
def test_a_task_without_one_class_is_named(load, export, task, message):
    with pytest.raises(InputError, match=message):
        load(export(task))
