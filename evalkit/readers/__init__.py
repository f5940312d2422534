"""From the user's files and objects to a `Dataset`."""

from evalkit.readers.loading import load, read_table

__all__ = ["load", "read_table"]
