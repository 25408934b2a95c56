"""Factorisations and triangular solves, on stacks of matrices in raw memory."""
