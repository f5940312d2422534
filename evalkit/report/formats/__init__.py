"""The output formats. Each escapes and lays out the same blocks."""
