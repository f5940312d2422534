"""From files and Python objects to a `Dataset` or a `Run`, and back to files."""
