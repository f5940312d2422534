"""The sections of reports. Each file has a section's sentences, tables, figures and JSON."""
