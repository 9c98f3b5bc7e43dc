"""The ways to learn maps from predictors. Each module has a stored form and the function that fits it."""
