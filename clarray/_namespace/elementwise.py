"""The ufuncs. Each is a row of the op table."""

import numpy as np

from .ufunc import BinaryPairUfunc, BinaryUfunc, UnaryPairUfunc, UnaryUfunc

add = BinaryUfunc(np.add, "Add.")
subtract = BinaryUfunc(np.subtract, "Subtract.")
multiply = BinaryUfunc(np.multiply, "Multiply.")
divide = BinaryUfunc(np.divide, "Divide.")
floor_divide = BinaryUfunc(np.floor_divide, "Divide and round down.")
remainder = BinaryUfunc(np.remainder, "Take the remainder with the sign of `x2`.")
fmod = BinaryUfunc(np.fmod, "Take the remainder with the sign of `x1`.")
power = BinaryUfunc(np.power, "Raise `x1` to the power `x2`.")
equal = BinaryUfunc(np.equal, "Test `x1 == x2`.")
not_equal = BinaryUfunc(np.not_equal, "Test `x1 != x2`.")
less = BinaryUfunc(np.less, "Test `x1 < x2`.")
less_equal = BinaryUfunc(np.less_equal, "Test `x1 <= x2`.")
greater = BinaryUfunc(np.greater, "Test `x1 > x2`.")
greater_equal = BinaryUfunc(np.greater_equal, "Test `x1 >= x2`.")
maximum = BinaryUfunc(np.maximum, "Take the larger; NaN wins.")
minimum = BinaryUfunc(np.minimum, "Take the smaller; NaN wins.")
logical_and = BinaryUfunc(np.logical_and, "Test whether both are true.")
logical_or = BinaryUfunc(np.logical_or, "Test whether either is true.")
logical_xor = BinaryUfunc(np.logical_xor, "Test whether just one is true.")
bitwise_and = BinaryUfunc(np.bitwise_and, "Compute `x1 & x2`.")
bitwise_or = BinaryUfunc(np.bitwise_or, "Compute `x1 | x2`.")
bitwise_xor = BinaryUfunc(np.bitwise_xor, "Compute `x1 ^ x2`.")
left_shift = BinaryUfunc(np.left_shift, "Compute `x1 << x2`.")
right_shift = BinaryUfunc(np.right_shift, "Compute `x1 >> x2`.")
arctan2 = BinaryUfunc(np.arctan2, "Return the angle of the point `(x2, x1)`.")
hypot = BinaryUfunc(np.hypot, "Compute `sqrt(x1**2 + x2**2)` without overflow.")
logaddexp = BinaryUfunc(np.logaddexp, "Compute `log(exp(x1) + exp(x2))` without overflow.")
logaddexp2 = BinaryUfunc(np.logaddexp2, "Compute `log2(2**x1 + 2**x2)` without overflow.")
float_power = BinaryUfunc(np.float_power, "Raise `x1` to the power `x2` in double precision.")
fmax = BinaryUfunc(np.fmax, "Take the larger; NaN loses.")
fmin = BinaryUfunc(np.fmin, "Take the smaller; NaN loses.")
copysign = BinaryUfunc(np.copysign, "Give `x1` the sign of `x2`.")
nextafter = BinaryUfunc(np.nextafter, "Return the float next to `x1` in the direction of `x2`.")
ldexp = BinaryUfunc(np.ldexp, "Compute `x1 * 2**x2` for whole `x2`.")
heaviside = BinaryUfunc(np.heaviside, "Return 0 below zero, `x2` at zero, and 1 above.")
gcd = BinaryUfunc(np.gcd, "Take the greatest common divisor.")
lcm = BinaryUfunc(np.lcm, "Take the least common multiple.")

negative = UnaryUfunc(np.negative, "Compute `-x`.")
positive = UnaryUfunc(np.positive, "Compute `+x`.")
absolute = UnaryUfunc(np.absolute, "Take the absolute value.")
square = UnaryUfunc(np.square, "Compute `x * x`.")
sqrt = UnaryUfunc(np.sqrt, "Take the square root.")
reciprocal = UnaryUfunc(np.reciprocal, "Compute `1 / x`.")
conjugate = UnaryUfunc(np.conjugate, "Take the complex conjugate.")
isnan = UnaryUfunc(np.isnan, "Test for NaN.")
logical_not = UnaryUfunc(np.logical_not, "Test for false.")
invert = UnaryUfunc(np.invert, "Compute `~x`.")
exp = UnaryUfunc(np.exp, "Compute `e ** x`.")
exp2 = UnaryUfunc(np.exp2, "Compute `2 ** x`.")
expm1 = UnaryUfunc(np.expm1, "Compute `exp(x) - 1`, accurately near zero.")
log = UnaryUfunc(np.log, "Take the natural logarithm.")
log2 = UnaryUfunc(np.log2, "Take the logarithm to base 2.")
log10 = UnaryUfunc(np.log10, "Take the logarithm to base 10.")
log1p = UnaryUfunc(np.log1p, "Compute `log(1 + x)`, accurately near zero.")
sin = UnaryUfunc(np.sin, "Take the sine of radians.")
cos = UnaryUfunc(np.cos, "Take the cosine of radians.")
tan = UnaryUfunc(np.tan, "Take the tangent of radians.")
arcsin = UnaryUfunc(np.arcsin, "Take the inverse sine.")
arccos = UnaryUfunc(np.arccos, "Take the inverse cosine.")
arctan = UnaryUfunc(np.arctan, "Take the inverse tangent.")
sinh = UnaryUfunc(np.sinh, "Take the hyperbolic sine.")
cosh = UnaryUfunc(np.cosh, "Take the hyperbolic cosine.")
tanh = UnaryUfunc(np.tanh, "Take the hyperbolic tangent.")
arcsinh = UnaryUfunc(np.arcsinh, "Take the inverse hyperbolic sine.")
arccosh = UnaryUfunc(np.arccosh, "Take the inverse hyperbolic cosine.")
arctanh = UnaryUfunc(np.arctanh, "Take the inverse hyperbolic tangent.")
deg2rad = UnaryUfunc(np.deg2rad, "Convert degrees to radians.")
radians = UnaryUfunc(np.radians, "Convert degrees to radians.")
rad2deg = UnaryUfunc(np.rad2deg, "Convert radians to degrees.")
degrees = UnaryUfunc(np.degrees, "Convert radians to degrees.")
cbrt = UnaryUfunc(np.cbrt, "Take the real cube root.")
fabs = UnaryUfunc(np.fabs, "Take the absolute value as a real float.")
sign = UnaryUfunc(np.sign, "Return -1, 0 or 1; for complex numbers, `x / abs(x)`.")
signbit = UnaryUfunc(np.signbit, "Test whether the sign bit is set.")
isinf = UnaryUfunc(np.isinf, "Test for infinity.")
isfinite = UnaryUfunc(np.isfinite, "Test for neither infinity nor NaN.")
floor = UnaryUfunc(np.floor, "Round down.")
ceil = UnaryUfunc(np.ceil, "Round up.")
trunc = UnaryUfunc(np.trunc, "Round towards zero.")
rint = UnaryUfunc(np.rint, "Round to the nearest whole number, and ties to even.")
spacing = UnaryUfunc(np.spacing, "Return the distance to the next float.")
bitwise_count = UnaryUfunc(np.bitwise_count, "Count the ones in the binary form of `abs(x)`.")

divmod = BinaryPairUfunc(np.divmod, "Return `x1 // x2` and `x1 % x2`.")
frexp = UnaryPairUfunc(np.frexp, "Return `m` of size in [0.5, 1) and `e` with `x == m * 2**e`.")
modf = UnaryPairUfunc(np.modf, "Return the fractional part and the whole part.")

# Other spellings, from the Array API standard and from NumPy.
abs = absolute
acos = arccos
acosh = arccosh
asin = arcsin
asinh = arcsinh
atan = arctan
atan2 = arctan2
atanh = arctanh
bitwise_invert = invert
bitwise_not = invert
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift
conj = conjugate
mod = remainder
pow = power
true_divide = divide
