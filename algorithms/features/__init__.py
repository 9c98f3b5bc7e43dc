"""Named predictors, evaluated at points or on a grid."""
