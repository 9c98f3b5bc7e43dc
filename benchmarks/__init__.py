"""Speed, memory and accuracy, each beside its baseline. Run one with `python -m benchmarks.NAME`."""

import tools  # noqa: F401
