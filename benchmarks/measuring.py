"""Time and peak memory of a whole process, its children included."""

import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    mib: float
    output: str


def measure(*command, cwd=None):
    """Memory is the resident set, summed over the process tree and sampled 50 times a second."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), cwd=cwd, stdout=output)
        tree, samples = [process], 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if samples % 10 == 0:  # Listing children is slow enough to disturb the timing.
                    tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            samples += 1
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Cost(seconds, peak / 2**20, output.read())
