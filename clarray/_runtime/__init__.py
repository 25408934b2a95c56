"""Devices, memory, compiled kernels and tuning results. Knows nothing about arrays."""
