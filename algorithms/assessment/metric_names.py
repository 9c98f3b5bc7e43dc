"""The metrics' fields and labels. Free of numpy, so that listing them costs QGIS no time."""

METRICS = {
    "r2": "R2",
    "mae": "MAE",
    "mse": "MSE",
    "rmse": "RMSE",
    "mape": "MAPE (%)",
    "nmae": "NMAE",
    "mrmse": "mRMSE",
    "scaled_bias": "Scaled bias",
    "fac2": "FAC2",
    "fractional_bias": "Fractional bias",
    "nmse": "NMSE",
}
