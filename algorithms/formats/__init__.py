"""The files of dispersion models and monitoring networks."""
