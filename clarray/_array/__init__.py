"""The array type, and the few primitives from which the namespace is composed."""
