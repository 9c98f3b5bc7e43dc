"""One pipeline that selects, fits and validates every model."""
