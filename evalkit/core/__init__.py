"""The values that every package shares: data sets, targets, runs, options, errors and limits."""
