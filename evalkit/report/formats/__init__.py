"""The output formats. Each one escapes and lays out the same report blocks."""
