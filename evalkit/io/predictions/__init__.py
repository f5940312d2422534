"""Reads predictions that were made by any tool into a `Run`."""
