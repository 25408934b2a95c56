"""The calls that sweep.py times: at least one for every public function that works on arrays.

A line is an expression, or a statement that changes `out` or `line`. After `==>` comes a spelling
for peers that lack the first. After `=>` comes what to compare of the result `r`, if libraries
may rightly differ in the rest. sweep_operands.py describes the operands.
"""

import re
from typing import NamedTuple

import clarray

OPERATORS = """
x + y; x - y; x * y; x / y; x // y; x % y; x ** y; x ** 2; 2 * x; -x; abs(x); ~x
x & y; x | y; x ^ y; x << 2; x >> 2; x < y; x == y; x >= 1; x @ y.T[:, :64]; x + x[0]; x * x[:, :1]
v[: n // 3 * 3].reshape(-1, 3) @ y[:3, :3]
out += y; out *= 3; out[...] = y; out[1:] = x[:-1]; out.fill(1)
x.copy(); x.T.copy(); x[::-1, ::-1].copy(); x.astype("float32"); x.astype("int16"); x.flatten()
"""

INDEXING = """
v[i]; v[i32]; v[kv]; x[k]; x[rows]; x[:, columns]; x[k[:, 0]]; x[:, k[0]]; few[labels]
v[: n // 4 * 4].reshape(-1, 4)[:, [2, 0, 1]]
x[rows[:, None], columns]; x[i % len(x), i % x.shape[1]]; v[rare]
line[order] = v; line[i] = 1; line[kv] = 1; line[kv] = v[kv]; out[k] = 0; out[rows] = 1
out[row_order] = x; out[:, columns] = 1; out[k[:, 0]] = 1; line[order] += v
xp.take(v, i); xp.take(x, rows, axis=0); xp.take(x, columns, axis=1); xp.take(v, i, mode="wrap")
xp.take_along_axis(x, along, axis=1); xp.put_along_axis(out, along, 1, axis=1)
xp.put(line, order, v); xp.putmask(out, k, x); xp.place(out, k, few); xp.add.at(line, i, v)
xp.add.at(line, labels, v); xp.maximum.at(line, labels, v); xp.add.at(out, rows, x)
xp.compress(kv, v); xp.compress(k[0], x, axis=1); xp.extract(k, x)
xp.choose(along % 2, xp.stack([x, y])); xp.select([k, x > y], [x, y]); xp.where(k, x, y)
xp.repeat(v, 2); xp.repeat(x, 3, axis=0); xp.repeat(v, i % 3); xp.delete(v, 5); xp.delete(v, i[:99])
xp.delete(x, 1, axis=1); xp.unravel_index(i, (len(x), n)); xp.nonzero(kv); xp.nonzero(k)
xp.ravel_multi_index((i, labels), (n, 1000)); xp.nonzero(v); xp.flatnonzero(k); xp.argwhere(k)
"""

CREATION = """
xp.asarray(host); xp.asarray(x, dtype="complex64"); xp.asanyarray(x); xp.asarray_chkfinite(x)
xp.array(x); xp.copy(x); xp.ascontiguousarray(x.T); xp.asfortranarray(x); xp.copyto(out, x)
xp.copyto(out, x, where=k); xp.asnumpy(x) ==> x.copy(); xp.from_dlpack(x); xp.astype(x, "float16")
xp.empty(n, dtype) => r.shape; xp.empty_like(x) => r.shape; xp.zeros(n, dtype); xp.zeros_like(x)
xp.ones(n, dtype); xp.ones_like(x); xp.full(n, 3, dtype); xp.full_like(x, 3); xp.arange(n)
xp.arange(0, 100, 100 / n, dtype=dtype); xp.linspace(0, 99, n, dtype=dtype); xp.logspace(0, 1, n)
xp.geomspace(1, 30, n); xp.meshgrid(x[0], x[:, 0]); xp.indices(x.shape); xp.ix_(i, i)
xp.fromfunction(lambda row, column: row + column, x.shape); xp.fromiter([1] * side, dtype)
xp.mgrid[:side, :side]; xp.ogrid[:n, :n]; xp.r_[v, w]; xp.c_[v, w]
xp.eye(side, dtype=dtype); xp.identity(side, dtype); xp.tri(side, dtype=dtype); xp.tril(x)
xp.triu(x); xp.diag(v[:side]); xp.diagflat(v[:side]); xp.fill_diagonal(out, 1); xp.trace(x)
xp.diag_indices(n); xp.diag_indices_from(s); xp.tril_indices(side); xp.triu_indices(side)
xp.tril_indices_from(s); xp.triu_indices_from(s); xp.vander(v[: n // 4], 4)
xp.bartlett(n); xp.hanning(n); xp.hamming(n); xp.blackman(n)
"""

VIEWS = """
xp.reshape(x, (-1,)); xp.ravel(x); xp.ravel(x.T); xp.permute_dims(x, (1, 0)); xp.transpose(x)
xp.swapaxes(x, 0, 1); xp.moveaxis(x, 0, 1); xp.rollaxis(x, 1); xp.expand_dims(x, axis=0)
xp.squeeze(x[None], axis=0); xp.atleast_1d(x); xp.atleast_2d(x); xp.atleast_3d(x); xp.flip(x)
xp.broadcast_to(v, (2, n)); xp.broadcast_arrays(x, y[0]); xp.flipud(x); xp.fliplr(x); xp.rot90(x)
xp.unstack(x[:2]); xp.array_split(v, 3); xp.split(v, [2]); xp.hsplit(x, [2]); xp.vsplit(x, [2])
xp.dsplit(x[None], [2]); xp.real(x); xp.imag(x); xp.matrix_transpose(x); xp.diagonal(x); x[1:, ::2]
xp.lib.stride_tricks.sliding_window_view(v, 3); xp.lib.stride_tricks.as_strided(v, (3,))
xp.lib.stride_tricks.sliding_window_view(v, 5).max(axis=-1)
xp.shares_memory(x, x[1]); xp.may_share_memory(x, x[1])
"""

JOINING = """
xp.concatenate([x, y]); xp.concatenate([x, y], axis=1); xp.concat([v, w]); xp.stack([x, y])
xp.stack([x, y], axis=-1); xp.stack([v, w, v], axis=1); xp.hstack([x, y]); xp.vstack([x, y])
xp.dstack([x, y]); xp.column_stack([v, w]); xp.block([[x, y], [y, x]]); xp.append(v, w)
xp.insert(v, 5, 1); xp.insert(v, i[:99], 1); xp.tile(v, 2); xp.tile(x, (1, 2))
xp.resize(v, 3 * n // 2); xp.roll(v, 3); xp.roll(x, 1, axis=1); xp.roll(x, (1, 1), axis=(0, 1))
xp.pad(x, 2); xp.pad(x, 2, "edge"); xp.pad(x, 2, "reflect"); xp.pad(x, 2, "wrap")
xp.pad(x, 2, "maximum"); xp.trim_zeros(v)
"""

# Each is timed over everything, and along each axis.
ALONG_AXES = """
sum prod max min amax amin ptp any all argmax argmin mean var std average count_nonzero median
nansum nanprod nanmax nanmin nanargmax nanargmin nanmean nanvar nanstd
cumsum cumprod nancumsum nancumprod sort linalg.norm linalg.vector_norm
"""

STATISTICS = """
xp.average(x, weights=y); xp.cov(x[:32]); xp.corrcoef(v, w); xp.cov(tall, rowvar=False)
xp.quantile(x, 0.3); xp.quantile(x, [0.1, 0.9], axis=0); xp.percentile(x, 30, axis=1)
xp.nanquantile(v, 0.3); xp.nanpercentile(v, 30); xp.cumulative_sum(v); xp.cumulative_prod(v)
xp.nanmedian(s, axis=0); xp.nanmedian(tall, axis=1)
xp.add.reduce(x); xp.maximum.accumulate(v); xp.add.outer(v[:side], w[:side])
xp.add.reduceat(v, eighths); xp.apply_along_axis(lambda row: row[::2], 1, x[:8])
xp.maximum.reduceat(v, squares)
xp.bincount(labels); xp.bincount(i); xp.bincount(labels, v); xp.bincount(i, v)
xp.histogram(v, 100); xp.histogram(v, few); xp.histogram(v, 100, weights=w)
xp.histogram_bin_edges(v, 100); xp.histogram2d(v, w, 20); xp.histogramdd(tall[:, :3].real, 5)
"""

ORDER = """
xp.argsort(v) => v[r]; xp.argsort(v, kind="stable"); xp.lexsort(xp.stack([v, w]))
xp.argsort(x, axis=1) => xp.take_along_axis(x, r, axis=1)
xp.argsort(x, axis=0) => xp.take_along_axis(x, r, axis=0)
xp.partition(v, n // 2) => r[n // 2]; xp.partition(x, 2, axis=1) => r[:, 2]
xp.argpartition(v, n // 2) => v[r[n // 2]]
xp.argpartition(x, 2, axis=1) => xp.take_along_axis(x, r[:, 2:3], axis=1)
xp.searchsorted(few, v); xp.searchsorted(ordered, w); xp.searchsorted(ordered, ordered[::2])
xp.digitize(v, few)
xp.unique(v); xp.unique(labels); xp.unique(labels, return_counts=True); xp.unique_all(v)
xp.unique_counts(v); xp.unique_inverse(v); xp.unique_values(v) => xp.sort(r)
xp.isin(v, few); xp.isin(v, w); xp.isin(i, order[:1000])
xp.intersect1d(v, w); xp.union1d(v, w); xp.setdiff1d(v, few); xp.setxor1d(v, w)
"""

ELEMENTWISE = """
xp.clip(x, 1, 3); xp.clip(x, y, None); xp.round(x); xp.round(x, 2); xp.around(x); xp.fix(x)
xp.nan_to_num(x); xp.isneginf(x); xp.isposinf(x); xp.iscomplex(x); xp.isreal(x); xp.angle(x)
xp.packbits(k); xp.packbits(k, axis=0); xp.unpackbits(x[:, ::8].astype("uint8"))
xp.real_if_close(x); xp.sinc(x); xp.isclose(x, y); xp.allclose(x, x); xp.array_equal(x, x)
xp.array_equiv(x, x); xp.ldexp(x, along % 4); xp.piecewise(x, [k], [2, 1]); xp.unwrap(v)
xp.diff(v); xp.diff(x, axis=0); xp.diff(x, 2); xp.ediff1d(v); xp.gradient(v); xp.gradient(x)
xp.trapezoid(v); xp.trapezoid(x, y, axis=0); xp.interp(v, few, few[::-1]); xp.polyval(few[:5], x)
xp.polyder(few); xp.polyint(few); xp.polyfit(v, w, 1); xp.roots(few[:9]) => abs(r).sum()
xp.convolve(v, w[:9]); xp.convolve(v, w[:200], "same"); xp.correlate(v, w[:9]); xp.correlate(v, w)
"""

PRODUCTS = """
xp.matmul(s, s); xp.matmul(stack, stack); xp.dot(x, y[0]); xp.dot(x[:, 0], y); xp.dot(v, w)
xp.tensordot(x, y, axes=2); xp.inner(v, w); xp.vdot(v, w); xp.vecdot(x, y); xp.matvec(x, y[0])
xp.vecmat(x[:, 0], y); xp.outer(v[:side], w[:side]); xp.kron(x[::2, ::2], y[:2, :2])
xp.cross(tall[:, :3], tall[:, 3:6]); xp.einsum("ij,ij->i", x, y); xp.einsum("ij->j", x)
xp.einsum("bij,bjk->bik", stack, stack); xp.einsum("ni,nj->ij", tall, tall); xp.matmul(s, s.T)
xp.blas.gemm(s, s) ==> s @ s; xp.blas.gemv(x, y[0]) ==> x @ y[0]; xp.blas.dot(v, w) ==> v @ w
xp.blas.ger(1, x[:, 0], y[0], out) ==> out += xp.outer(x[:, 0], y[0])
xp.blas.syrk(s) ==> xp.triu(s @ s.T); xp.blas.axpy(2, v, line) ==> line += 2 * v
xp.blas.scal(-1, line) ==> line *= -1; xp.blas.copy(v) ==> v.copy()
xp.blas.trsv(s, s[0]) ==> solve_triangular(s, s[0]); xp.blas.trsm(s, s) ==> solve_triangular(s, s)
xp.blas.nrm2(v) ==> xp.linalg.norm(v); xp.blas.asum(v.real) ==> abs(v.real).sum()
xp.blas.iamax(v.real) ==> abs(v.real).argmax()
"""

LINEAR_ALGEBRA = """
xp.linalg.cross(tall[:, :3], tall[:, 3:6]); xp.linalg.diagonal(x); xp.linalg.trace(x)
xp.linalg.outer(v[:side], w[:side]); xp.linalg.matrix_power(s, 3); xp.linalg.matrix_norm(x)
xp.linalg.multi_dot([s, s, s[0]]); xp.linalg.norm(x, 1); xp.linalg.cholesky(s); xp.linalg.inv(s)
xp.linalg.cholesky(stack); xp.linalg.inv(stack); xp.linalg.solve(s, s[0]); xp.linalg.det(stack)
xp.linalg.solve(stack, stack); xp.linalg.slogdet(s); xp.linalg.qr(tall) => abs(r[1])
xp.linalg.qr(s) => abs(r[1]); xp.linalg.svd(tall, full_matrices=False) => r[1]
xp.linalg.svd(stack[:side]) => r[1]; xp.linalg.svdvals(tall); xp.linalg.eigh(q) => r[0]
xp.linalg.eigh(stack[:side]) => r[0]; xp.linalg.eigvalsh(q); xp.linalg.eig(q) => abs(r[0]).sum()
xp.linalg.eigvals(q) => abs(r).sum(); xp.linalg.pinv(q); xp.linalg.matrix_rank(q); xp.linalg.cond(q)
xp.linalg.lstsq(tall, v[: len(tall)], rcond=None) => r[0]; xp.linalg.tensorinv(q, 1)
xp.linalg.tensorsolve(q, q[0])
"""

FOURIER = """
xp.fft.fft(v); xp.fft.fft(x); xp.fft.fft(x, axis=0); xp.fft.ifft(x); xp.fft.rfft(v); xp.fft.rfft(x)
xp.fft.irfft(x); xp.fft.hfft(x); xp.fft.ihfft(x); xp.fft.fft2(x); xp.fft.ifft2(x); xp.fft.rfft2(x)
xp.fft.irfft2(x); xp.fft.fftn(x); xp.fft.ifftn(x); xp.fft.rfftn(x); xp.fft.irfftn(x)
xp.fft.fftfreq(n); xp.fft.rfftfreq(n); xp.fft.fftshift(x); xp.fft.ifftshift(v)
"""

# Streams differ between libraries, so the mean is compared with what it should be.
RANDOM = """
rng.random(n, dtype) => near(r, 0.5); rng.uniform(-1, 1, n) => near(r, 0)
rng.standard_normal(n, dtype) => near(r, 0); rng.standard_exponential(n) => near(r, 1)
rng.normal(1, 2, n) ==> xp.random.normal(1, 2, n) => near(r / 2, 0.5)
rng.exponential(2, n) => near(r / 2, 1); rng.integers(0, 1001, n) => near(r / 1000, 0.5)
rng.permutation(n) ==> xp.random.permutation(n) => xp.sort(r)
rng.choice(few, n) ==> xp.random.choice(few, n) => near(r.real, few.real.mean())
"""

# These look at no elements, or are bound by files.
NOT_TIMED = """
__array_namespace_info__ broadcast_shapes can_cast common_type devices finfo get_printoptions geterr
iinfo iscomplexobj isdtype isrealobj isscalar issubdtype iterable load loadtxt min_scalar_type ndim
options printoptions profile promote_types result_type save savetxt savez savez_compressed
set_printoptions seterr shape size synchronize opencl.from_pyopencl opencl.to_pyopencl opencl.queue
random.default_rng
"""


class Case(NamedTuple):
    code: str
    peer_code: str | None
    compared: str


def _case(text):
    text, _, compared = text.partition(" => ")
    code, _, peer_code = text.partition(" ==> ")
    return Case(code, peer_code or None, compared or "r")


def _cases(*texts):
    return [_case(text) for text in re.split(r"; |\n", "\n".join(texts)) if text]


def _along(name, axis):
    """A broadcast `x` has constant columns, whose spread is rounding noise in any library."""
    is_spread = name.endswith(("var", "std"))
    return f"xp.{name}({'y' if is_spread and axis == 0 else 'x'}, axis={axis})"


def _calls(module, kind):
    """Return a call of each elementwise function in a module."""
    members = [getattr(module, name) for name in module.__all__]
    return [
        f"{f.__name__}({', '.join(['x', 'y', 'fraction'][: f.nin])})"
        for f in dict.fromkeys(f for f in members if isinstance(f, kind))
    ]


GROUPS = {
    "operators": _cases(OPERATORS),
    "ufuncs": _cases(*(f"xp.{call}" for call in _calls(clarray, clarray.ufunc))),
    "special": _cases(
        *(f"xp.special.{c} ==> special.{c}" for c in _calls(clarray.special, object))
    ),
    "elementwise": _cases(ELEMENTWISE),
    "indexing": _cases(INDEXING),
    "creation": _cases(CREATION),
    "views": _cases(VIEWS),
    "joining": _cases(JOINING),
    "axes": _cases(*(_along(f, axis) for f in ALONG_AXES.split() for axis in (None, 0, 1))),
    "statistics": _cases(STATISTICS),
    "order": _cases(ORDER),
    "products": _cases(PRODUCTS),
    "linalg": _cases(LINEAR_ALGEBRA),
    "random": _cases(RANDOM),
    "fft": _cases(FOURIER),
}
