"""The public functions: one file for each chapter of the Array API, and NumPy's additions."""
