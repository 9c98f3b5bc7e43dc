"""The desktop interface. It calls the Processing algorithms in background tasks, and holds no science."""
