"""From files of predictions, made by any tool, to a `Run`."""
