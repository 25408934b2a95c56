// Placed before every program, after the HAS_* and IS_* macros that describe the device.

// Fusing a multiply with an add would change results. Kernels that want that call fma.
#pragma OPENCL FP_CONTRACT OFF

#if HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define UNROLL _Pragma("unroll")
#define PLAIN_LOOP _Pragma("unroll 1")

// Every helper function is declared with this: plain `inline` needs an external definition, and
// OpenCL C 1.1 has no `static`.
#if __OPENCL_C_VERSION__ >= 120
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE inline __attribute__((always_inline))
#endif
