"""The components that come with evalkit. Each module here is registered like any plugin."""
