"""From pipeline text and Python objects to checked components."""
