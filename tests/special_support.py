"""Arguments for the special functions, and their true values from mpmath."""

import mpmath as mp
import numpy as np

mp.mp.dps = 40


def spread(rng, low, high, count):
    """Return numbers whose logarithms are uniform."""
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def _erfcinv(y):
    if y > 1e-5:
        return mp.erfinv(1 - y)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), mp.sqrt(-mp.log(y)))


def _erfcx(x):
    return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 100 else mp.exp(x * x) * mp.erfc(x)


TRUTHS = {
    "erf": mp.erf,
    "erfc": mp.erfc,
    "erfcx": _erfcx,
    "erfinv": mp.erfinv,
    "erfcinv": _erfcinv,
    "ndtr": mp.ncdf,
    "log_ndtr": lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)),
    "ndtri": lambda p: -mp.sqrt(2) * _erfcinv(2 * p),
    "gamma": mp.gamma,
    "gammaln": lambda x: mp.re(mp.loggamma(x)),
    "psi": mp.digamma,
    "expit": lambda x: 1 / (1 + mp.exp(-x)),
    "log_expit": lambda x: -mp.log1p(mp.exp(-x)),
    "logit": lambda p: mp.log(p / (1 - p)),
    "entr": lambda x: -x * mp.log(x),
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "rel_entr": lambda x, y: x * mp.log(x / y),
}


def arguments(name, dtype, count):
    """Return arrays of `4 * count` arguments that cover a function's domain."""
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    tiny, huge, eps = float(limits.smallest_subnormal), float(limits.max), float(limits.eps)
    top, signs = np.log(huge), rng.choice([-1, 1], 4 * count)
    unit, small = rng.uniform(0, 1, count), spread(rng, tiny, 1, count)
    close, wide = spread(rng, eps, 0.5, count), spread(rng, 1, huge / 1000, count)
    if name in ("erfinv", "erfcinv", "ndtri", "logit"):
        x = np.r_[unit, small, 1 - close, close]
        return [(x * signs if name == "erfinv" else x).astype(dtype)]
    if name in ("gamma", "gammaln", "psi"):
        x = np.r_[3 * unit, small, unit * top / 3.5, 1.5 + close * signs[:count]] * signs
        x = (x if name == "gamma" else np.r_[x[: -count // 2], wide[: count // 2]]).astype(dtype)
        return [np.where((x < 0) & (x == np.rint(x)), 1, x)]
    if name in ("entr", "xlogy", "xlog1py", "rel_entr"):
        x = np.r_[unit, small, 1 - close, wide]
        y = np.r_[rng.permutation(x)[: 3 * count], wide * (1 + close)]
        return [x.astype(dtype), y.astype(dtype)][: 1 if name == "entr" else 2]
    reach = 1.2 * top if "expit" in name else 1.6 * np.sqrt(top)
    return [(np.r_[2 * unit, close * small**0.1, unit * reach, wide**0.25] * signs).astype(dtype)]


def truth(function, *arrays):
    """Return an mpmath function's values as long doubles."""
    values = (function(*map(mp.mpf, map(float, row))) for row in zip(*arrays))
    bounded = (max(min(v, mp.mpf("1e400")), mp.mpf("-1e400")) for v in values)
    return np.array([mp.nstr(v, 25) if abs(v) > mp.mpf("1e-400") else 0 for v in bounded], "g")


def _integral(log_density, start, slope, curvature, side):
    """Integrate a log-concave density from `start` to one side, in panels of growing length."""
    width = 1 / (abs(slope) + mp.sqrt(curvature))
    peak, points = log_density(start), [mp.mpf(0)]
    while log_density(start + side * points[-1]) > peak - 60:
        points.append(points[-1] * 1.5 + min(width, 1))
    density = lambda u: mp.exp(log_density(start + side * u) - peak)  # noqa: E731
    with mp.workdps(30):
        return mp.quad(density, points, method="gauss-legendre", maxdegree=3) * mp.exp(peak)


def gamma_tails(a, x):
    """Return P(a, x) and Q(a, x)."""
    if a < 1000:
        return mp.gammainc(a, 0, x, regularized=True), mp.gammainc(a, x, regularized=True)
    scale = mp.loggamma(a)
    side = -1 if x < a else 1
    tail = _integral(lambda u: a * u - mp.exp(u) - scale, mp.log(x), a - x, x, side)
    return (tail, 1 - tail)[::-side]


def beta_tails(a, b, x, y=None):
    """Return I_x(a, b) and 1 less that."""
    with mp.workdps(90):
        y = 1 - x if y is None else y
        if x > (a + 1) / (a + b + 2):
            return beta_tails(b, a, y, x)[::-1]
        scale = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
        if a < 100:
            series = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6) if x < 0.99 else None
            if series is not None:
                tail = mp.exp(a * mp.log(x) + b * mp.log(y) - scale) / a * series
                return tail, 1 - tail

        def log_density(u):
            with mp.workdps(50):
                return a * u - (a + b) * mp.log1p(mp.exp(u)) - scale

        tail = _integral(log_density, mp.log(x / y), a * y - b * x, (a + b) * x * y, -1)
        return tail, 1 - tail


def gamma_arguments(count):
    """Return shapes from tiny to huge, and points about their means, in their tails and near 1."""
    rng = np.random.default_rng(0)
    ranges = (1e-30, 1), (0.1, 30), (30, 1e4), (1e4, 1e12)
    a = np.concatenate([spread(rng, *ends, count) for ends in ranges])
    x = a + np.sqrt(a + 1) * rng.standard_normal(a.size) * rng.choice([0.1, 1, 3, 15], a.size)
    return a, np.where(x > 0, x, spread(rng, 1e-3, 1, a.size) ** rng.choice([1, 30], a.size))


def beta_arguments(count):
    """Return the like for every pairing of sizes."""
    rng = np.random.default_rng(0)
    a, z = gamma_arguments(count)
    b = np.where(rng.random(a.size) < 0.2, 0.5, rng.permutation(a))
    x = z / (z + b + rng.choice([0, 1], a.size))
    x = np.where((x < 1) & (rng.random(a.size) < 0.9), x, rng.random(a.size))
    flip = (rng.random(a.size) < 0.5) & (x > 1e-15)
    return np.where(flip, b, a), np.where(flip, a, b), np.where(flip, 1 - x, x)
