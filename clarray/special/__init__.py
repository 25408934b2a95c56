"""Special functions with the names, dtypes and special values of `scipy.special`.

They are deferred and fused like any elementwise function, and SciPy's own lead to them.
"""

from ._function import SpecialFunction as _Function

# fmt: off
__all__ = [
    "betainc", "betaincc", "chdtr", "chdtrc", "digamma", "entr", "erf", "erfc", "erfcinv", "erfcx",
    "erfinv", "expit", "fdtr", "fdtrc", "gamma", "gammainc", "gammaincc", "gammaln", "log_expit",
    "log_ndtr", "logit", "ndtr", "ndtri", "psi", "rel_entr", "stdtr", "xlog1py", "xlogy",
]
# fmt: on

erf = _Function("erf", 1, "The error function.", takes_complex=True)
erfc = _Function("erfc", 1, "`1 - erf(x)`.", takes_complex=True)
erfcx = _Function("erfcx", 1, "`exp(x**2) * erfc(x)`.", takes_complex=True)
erfinv = _Function("erfinv", 1, "The inverse of `erf`.", narrow=True)
erfcinv = _Function("erfcinv", 1, "The inverse of `erfc`.", narrow=True)
ndtr = _Function("ndtr", 1, "The standard normal distribution function.", takes_complex=True)
log_ndtr = _Function("log_ndtr", 1, "`log(ndtr(x))`.", takes_complex=True)
ndtri = _Function("ndtri", 1, "The inverse of `ndtr`.", narrow=True)

gamma = _Function("gamma", 1, "The gamma function.", takes_complex=True)
gammaln = _Function("gammaln", 1, "`log(abs(gamma(x)))`.")
digamma = psi = _Function("psi", 1, "The derivative of `gammaln`.", takes_complex=True)

expit = _Function("expit", 1, "The logistic function, `1 / (1 + exp(-x))`.")
log_expit = _Function("log_expit", 1, "`log(expit(x))`.")
logit = _Function("logit", 1, "The inverse of `expit`.")
xlogy = _Function("xlogy", 2, "`x * log(y)`, or 0 where `x` is 0.", takes_complex=True)
xlog1py = _Function("xlog1py", 2, "`x * log1p(y)`, or 0 where `x` is 0.", takes_complex=True)
entr = _Function("entr", 1, "`-x * log(x)`, a term of an entropy.", narrow=True)
rel_entr = _Function("rel_entr", 2, "`x * log(x / y)`, a term of a relative entropy.", narrow=True)


def _tail(name: str, nin: int, doc: str, narrow: bool = True) -> _Function:
    return _Function(name, nin, doc, narrow=narrow, iterative=True)


gammainc = _tail("gammainc", 2, "The regularized lower incomplete gamma function P(a, x).", False)
gammaincc = _tail("gammaincc", 2, "`1 - gammainc(a, x)`.", False)
betainc = _tail("betainc", 3, "The regularized incomplete beta function I(a, b, x).")
betaincc = _tail("betaincc", 3, "`1 - betainc(a, b, x)`.")
chdtr = _tail("chdtr", 2, "The chi-squared distribution function of `(df, x)`.")
chdtrc = _tail("chdtrc", 2, "`1 - chdtr(df, x)`.")
stdtr = _tail("stdtr", 2, "Student's t distribution function of `(df, t)`.")
fdtr = _tail("fdtr", 3, "The F distribution function of `(dfn, dfd, x)`.")
fdtrc = _tail("fdtrc", 3, "`1 - fdtr(dfn, dfd, x)`.")
