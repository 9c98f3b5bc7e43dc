"""`make bench`: every benchmark of speed, or with ONLY="toolbox scaling", some."""

import subprocess
import sys

for name in sys.argv[1:] or ("toolbox", "kernels", "scaling", "series", "interface"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
