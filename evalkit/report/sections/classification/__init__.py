"""The sections that only classification reports have."""
