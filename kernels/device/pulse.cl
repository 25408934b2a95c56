// Shows that kernels still run, and that memory has kept its contents.
kernel void run(global uint *count) { *count += 1; }
