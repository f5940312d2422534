"""Decides which rows are not independent: duplicates, and the rows of one group."""
