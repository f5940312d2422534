"""The reader for Label Studio's JSON export."""

import re
from typing import Any, ClassVar

from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io.column_names import find_column
from evalkit.io.formats.json import parse_json, records_to_frame
from evalkit.plugin.readers import File, Reader, Table

Answers = dict[str, list[Any]]
"""What an annotator chose for each question."""


class LabelStudio(Reader):
    """Label Studio's JSON export. The label is the annotators' choice."""

    name: ClassVar[str] = "label_studio"

    def claims(self, file: File) -> bool:
        if not "".join(file.head[:1]).startswith("["):
            return False
        keys = (rb'"annotations"\s*:\s*\[', rb'"data"\s*:\s*\{', rb'"from_name"\s*:')
        return all(re.search(key, file.utf8) for key in keys)

    def read(self, file: File, reading: ReadOptions) -> Table:
        tasks = parse_json(file, file.utf8.decode(), 1)
        ids = [task.get("id", number) for number, task in enumerate(tasks, 1)]
        answers = [_read_annotations(task) for task in tasks]
        questions = list(dict.fromkeys(name for task in answers for each in task for name in each))
        if not questions:
            raise InputError(
                f"{file.name} has no choices or ratings among its annotations, so its tasks have"
                " no classes. Spans and regions cannot be evaluated."
            )
        # The other answers were given with the label, so they would leak it as features.
        asked = find_column(reading.label, questions) if reading.label else None
        if asked is None and len(questions) > 1:
            raise InputError(
                f"{file.name}: which question is the label? Add --label with one of"
                f" {listing(questions, 20)}."
            )
        label = asked or questions[0]
        records = [
            {"id": task_id, **task["data"], label: _agreed_answer(file, task_id, label, given)}
            for task_id, task, given in zip(ids, tasks, answers, strict=True)
        ]
        findings = []
        if others := [name for name in questions if name != label]:
            message = f"The other answers in {file.name} were left out: {listing(others)}."
            findings.append(Finding("labels_not_used", message))
        return Table(records_to_frame(file, records), label=label, findings=findings)


def _read_annotations(task: dict[str, Any]) -> list[Answers]:
    """Return each annotator's answers, or only those that are marked as the ground truth."""
    done = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
    trusted = [each for each in done if each.get("ground_truth")] or done
    return [
        {each["from_name"]: chosen for each in annotation["result"] if (chosen := _chosen(each))}
        for annotation in trusted
    ]


def _chosen(result: dict[str, Any]) -> list[Any]:
    match result.get("value"):
        case {"start": _} | {"x": _}:
            return []
        case {"choices": choices}:
            return sorted(choices)
        case {"taxonomy": paths}:
            return sorted("/".join(path) for path in paths)
        case {"rating": rating}:
            return [rating]
    return []


def _agreed_answer(file: File, task_id: object, question: str, annotations: list[Answers]) -> Any:
    given = dict.fromkeys(tuple(each[question]) for each in annotations if question in each)
    choices = [choice for answer in given for choice in answer]
    if len(given) > 1:
        raise InputError(
            f"{file.name}, task {task_id}: the annotators disagree ({listing(choices)}). Keep one"
            " annotation, or mark one as the ground truth."
        )
    if len(choices) > 1:
        raise InputError(
            f"{file.name} is multi-label: task {task_id} has several labels, {listing(choices)},"
            " but a row has one class. Keep one label per task."
        )
    return choices[0] if choices else None
