"""`make bench`: every benchmark of speed, or with ONLY="toolbox scaling", some."""

import subprocess
import sys

for name in sys.argv[1:] or ("toolbox", "kernels", "scaling", "series", "interface"):
    parts = ["speed"] if name == "series" else []
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *parts], check=True)
