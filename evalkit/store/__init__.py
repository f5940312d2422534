"""Runs on disk: versioned JSON and Parquet, never pickle."""

from evalkit.store.folder import Folder
from evalkit.store.saved import FORMAT, Saved, load, save

__all__ = ["FORMAT", "Folder", "Saved", "load", "save"]
