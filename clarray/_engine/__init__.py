"""From array operations to kernel launches: the op table, fusion, and the dedicated kernels."""
