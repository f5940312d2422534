"""Fits pipelines on splits, and records their predictions in a run."""
