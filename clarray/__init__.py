"""NumPy-compatible arrays on OpenCL."""
