"""Monitoring exports, wide or long, as one table with a row for each site and time."""

from .exports import read_monitors
from .layout import Layout
from .records import Monitors
from .stations import SITE_NAMES, Stations

__all__ = ["SITE_NAMES", "Layout", "Monitors", "Stations", "read_monitors"]
