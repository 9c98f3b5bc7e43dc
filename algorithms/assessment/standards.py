"""Limit and guideline values in ug/m3. Free of numpy, so that listing them costs QGIS no time."""

POLLUTANTS = ("NO2", "PM2.5", "PM10")
PERIODS = ("year", "day", "hour")
STANDARDS = {
    "WHO 2021": {
        "PM2.5": {"year": 5, "day": 15},
        "PM10": {"year": 15, "day": 45},
        "NO2": {"year": 10, "day": 25},
    },
    "EU until 2029": {
        "PM2.5": {"year": 25},
        "PM10": {"year": 40, "day": 50},
        "NO2": {"year": 40, "hour": 200},
    },
    "EU from 2030": {
        "PM2.5": {"year": 10, "day": 25},
        "PM10": {"year": 20, "day": 45},
        "NO2": {"year": 20, "day": 50, "hour": 200},
    },
    "China grade II, 2026 to 2030": {
        "PM2.5": {"year": 30, "day": 60},
        "PM10": {"year": 60, "day": 120},
        "NO2": {"year": 40, "day": 80, "hour": 200},
    },
}
