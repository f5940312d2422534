"""From numbers to words: all of the wording of reports, and their output formats."""
