"""Reads files and Python objects into a `Dataset` or a `Run`, and saves runs."""
