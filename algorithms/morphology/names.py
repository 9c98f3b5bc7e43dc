"""The indicators of the Harbin paper. Free of numpy, so that listing them costs QGIS no time."""

INDICATORS = {
    "BD": ("Building density", "%"),
    "BVD": ("Building volume density", "%"),
    "FAI": ("Frontal area index", "%"),
    "PR": ("Plot ratio", "-"),
    "AH": ("Average building height", "m"),
    "SDBH": ("Standard deviation of building height", "m"),
    "RD": ("Road density", "km/km2"),
}
DEFAULT_RADII_M = (50.0, 100.0, 200.0, 300.0, 400.0, 500.0)
