"""The analysis that only applies when each row has one class."""
