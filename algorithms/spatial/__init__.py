"""Sums over circles, kernels and zones: exact at points, and by FFT on grids."""
