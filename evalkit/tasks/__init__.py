"""One module for each task. It defines `TASK`, and its name is the task's name."""

import importlib
import pkgutil

from evalkit.core.parameters import refuse_unknown
from evalkit.tasks.base import TaskType


def find_task(name: str) -> TaskType:
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "base"]
    refuse_unknown([name], names, "task")
    task: TaskType = importlib.import_module(f"{__name__}.{name}").TASK
    return task
