"""Reads tables of systems' scores on several data sets."""
