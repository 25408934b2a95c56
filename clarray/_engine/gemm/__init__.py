"""Matrix products: a ladder of kernels behind one planner."""
