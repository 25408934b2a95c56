// What the driver makes of the conversions and the arithmetic that drivers get wrong.

// `x` and `bits` are converted twice: singly, and in vectors.
kernel void halves(global const float *x, global const ushort *bits, global ushort *narrowed,
                   global float *widened) {
  size_t i = get_global_id(0), n = get_global_size(0);
  for (size_t j = 4 * i; j < 4 * i + 4; j++) {
    vstore_half_rte(x[j], j, (global half *)narrowed);
    widened[j] = vload_half(j, (global const half *)bits);
  }
  ushort4 in = vload4(i, bits), out;
  vstore_half4_rte(vload4(i, x), 0, (half *)&out);
  vstore4(out, n + i, narrowed);
  vstore4(vload_half4(0, (const half *)&in), n + i, widened);
}

kernel void arithmetic(global const float4 *a, global const float4 *b, global float4 *quotients,
                       global float4 *roots, global float4 *products) {
  size_t i = get_global_id(0);
  quotients[i] = a[i] / b[i];
  roots[i] = sqrt(a[i]);
  products[i] = (a[i] * 0x1p-100f) * (b[i] * 0x1p-35f);
}
