"""Saved runs: versioned JSON and Parquet, never pickle."""
