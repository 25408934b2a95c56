"""More user programs, in the form of programs.py, written as people write NumPy.

They were fixed before anything was tuned for them, and show what other programs can expect:
don't edit them to suit the library. They use NumPy's names, which CuPy and clarray share.
"""

import math

import numpy as np
from programs import _n, _put


def make_mlp_adam(xp, scale):
    r, n = np.random.default_rng(11), 8 * _n(512, scale)
    x = r.standard_normal((n, 784), np.float32)
    labels = np.argmax(x[:, :100] @ r.standard_normal((100, 10), np.float32), axis=1)
    parameters = []
    for rows, columns in [(784, 512), (512, 256), (256, 10)]:
        parameters.append(r.standard_normal((rows, columns), np.float32) / math.sqrt(rows))
        parameters.append(np.zeros(columns, np.float32))
    order = np.stack([r.permutation(n) for _ in range(3)])
    return _put(xp, x, labels, order, *parameters)


def run_mlp_adam(xp, x, labels, order, *initial):
    parameters = [p.copy() for p in initial]
    w1, b1, w2, b2, w3, b3 = parameters
    first = [xp.zeros_like(p) for p in parameters]
    second = [xp.zeros_like(p) for p in parameters]
    batch, losses = len(x) // 8, []
    for epoch in order:
        for start in range(0, len(x), batch):
            chosen = epoch[start : start + batch]
            xb, yb, rows = x[chosen], labels[chosen], xp.arange(batch)
            h1 = xp.maximum(xb @ w1 + b1, 0)
            h2 = xp.tanh(h1 @ w2 + b2)
            logits = h2 @ w3 + b3
            p = xp.exp(logits - logits.max(axis=1, keepdims=True))
            p /= p.sum(axis=1, keepdims=True)
            losses.append(-xp.log(p[rows, yb]).mean())
            p[rows, yb] -= 1
            d3 = p / batch
            d2 = (d3 @ w3.T) * (1 - h2**2)
            d1 = (d2 @ w2.T) * (h1 > 0)
            gradients = [xb.T @ d1, d1.sum(0), h1.T @ d2, d2.sum(0), h2.T @ d3, d3.sum(0)]
            t = len(losses)
            for i, g in enumerate(gradients):
                first[i] = 0.9 * first[i] + 0.1 * g
                second[i] = 0.999 * second[i] + 0.001 * g**2
                step = (first[i] / (1 - 0.9**t)) / (xp.sqrt(second[i] / (1 - 0.999**t)) + 1e-8)
                parameters[i] -= 1e-3 * step
    # Single weights are not compared: Adam magnifies the rounding of a gradient near zero.
    return xp.stack(losses), xp.stack([xp.abs(p).mean() for p in parameters])


def make_sklearn_pipeline(xp, scale):
    r, n = np.random.default_rng(12), _n(100_000, scale)
    hidden = r.standard_normal((n, 12)) * np.linspace(3, 1, 12)
    x = hidden @ r.standard_normal((12, 64)) + r.random((n, 64))
    y = (hidden @ r.standard_normal(12) + 3 * r.standard_normal(n) > 0).astype(np.int64)
    return _put(xp, x * r.uniform(0.1, 10, 64), y)


def run_sklearn_pipeline(xp, x, y):
    import sklearn
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import accuracy_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    cut = 3 * len(x) // 4
    with sklearn.config_context(array_api_dispatch=True):
        model = make_pipeline(
            StandardScaler(), PCA(12, svd_solver="covariance_eigh"), LogisticRegression()
        )
        model.fit(x[:cut], y[:cut])
        accuracy = accuracy_score(y[cut:], model.predict(x[cut:]))
        return model.predict_proba(x[cut:]), xp.asarray(accuracy)


def make_scipy_audio(xp, scale):
    r, n = np.random.default_rng(13), 1 << 17
    pitch = r.uniform(0.01, 1, (max(1, round(32 * scale)), 1)).astype(np.float32)
    sound = np.sin(pitch * np.arange(n, dtype=np.float32))
    sound += 0.3 * r.standard_normal(sound.shape, np.float32)
    echo = r.standard_normal(511) * np.exp(-np.arange(511) / 80)
    bands = np.maximum(0, 1 - abs(np.arange(257)[:, None] - np.linspace(6, 250, 40)) / 6)
    return _put(xp, *(a.astype(np.float32) for a in (sound, echo, np.hanning(512), bands)))


def run_scipy_audio(xp, sound, echo, window, bands):
    from scipy import fft, signal, special

    heard = signal.fftconvolve(sound, echo[None, :], mode="same", axes=1)
    heard = heard / xp.abs(heard).max(axis=1, keepdims=True)
    blocks = heard.reshape(len(heard), -1, 256)
    frames = xp.concatenate([blocks[:, :-1], blocks[:, 1:]], axis=2) * window
    power = xp.abs(fft.rfft(frames, axis=-1)) ** 2
    level = xp.log(power @ bands + 1e-3)
    share = special.softmax(level, axis=-1)
    entropy = -special.xlogy(share, share).sum(axis=-1)
    voiced = special.expit(special.logsumexp(level, axis=-1) - 6)
    return level, entropy, voiced.mean(axis=1)


def make_group_by(xp, scale):
    r, n = np.random.default_rng(14), _n(1_500_000, scale)
    customer = 1_000_003 + 17 * (_n(20_000, scale) * r.random(n) ** 2).astype(np.int64)
    return _put(xp, customer, r.integers(0, 365, n, np.int32), r.lognormal(3, 1, n))


def run_group_by(xp, customer, day, amount):
    ids, group, counts = xp.unique(customer, return_inverse=True, return_counts=True)
    totals = xp.bincount(group, weights=amount)
    deviation = amount - (totals / counts)[group]
    spread = xp.sqrt(xp.bincount(group, weights=deviation**2) / counts)
    ordered = amount[xp.lexsort(xp.stack([amount, group]))]
    starts = xp.cumsum(counts) - counts
    medians = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    best = xp.argsort(-totals)[:100]
    theirs = xp.isin(customer, ids[best])
    by_weekday = xp.zeros((53, 7))
    xp.add.at(by_weekday, (day[theirs] // 7, day[theirs] % 7), amount[theirs])
    return ids[best], totals, spread, medians, by_weekday


def make_data_cleaning(xp, scale):
    r, n = np.random.default_rng(15), _n(250_000, scale)
    table = r.standard_normal((n, 16)) * r.uniform(1, 20, 16) + r.uniform(0, 100, 16)
    luck = r.random(table.shape, np.float32)
    table[luck < 0.04] = np.nan
    table[luck > 0.99] = -999
    table[(luck > 0.5) & (luck < 0.502)] *= 50
    return _put(xp, table)


def run_data_cleaning(xp, raw):
    table = raw.copy()
    table[table == -999] = xp.nan
    table = table[xp.isnan(table).sum(axis=1) <= 2]
    z = (table - xp.nanmean(table, axis=0)) / xp.nanstd(table, axis=0)
    table[xp.abs(z) > 4] = xp.nan
    table = xp.where(xp.isnan(table), xp.nanmean(table, axis=0), table)
    low, high = xp.percentile(table, [1, 99], axis=0)
    table = (xp.clip(table, low, high) - low) / (high - low)
    usual = table[(table[:, 0] > 0.2) & (table[:, 1] < 0.9)]
    counts, _ = xp.histogram(usual[:, 2], bins=32, range=(0, 1))
    return table, xp.corrcoef(usual, rowvar=False), counts


def make_image_filters(xp, scale):
    r, height, width = np.random.default_rng(16), 4 * _n(400, scale, 0.5), 4 * _n(600, scale, 0.5)
    scene = np.outer(np.sin(np.arange(height) / 23), np.cos(np.arange(width) / 31)) > 0.2
    noise = r.integers(0, 100, (height, width, 3), np.uint8)
    return _put(xp, noise + scene[:, :, None] * np.array([150, 90, 40], np.uint8))


def run_image_filters(xp, photo):
    height, width, _ = photo.shape
    rgb = photo.astype(xp.float32)
    gray = (0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]).astype(xp.uint8)
    cdf = xp.cumsum(xp.bincount(gray.ravel(), minlength=256))
    image = (cdf / cdf[-1]).astype(xp.float32)[gray]  # histogram equalisation
    taps = [c / 64 for c in (1, 6, 15, 20, 15, 6, 1)]
    padded = xp.pad(image, 3, mode="reflect")
    across = sum(c * padded[:, i : i + width] for i, c in enumerate(taps))
    blurred = sum(c * across[i : i + height] for i, c in enumerate(taps))
    p = xp.pad(blurred, 1, mode="edge")
    gx = p[:-2, 2:] + 2 * p[1:-1, 2:] + p[2:, 2:] - p[:-2, :-2] - 2 * p[1:-1, :-2] - p[2:, :-2]
    gy = p[2:, :-2] + 2 * p[2:, 1:-1] + p[2:, 2:] - p[:-2, :-2] - 2 * p[:-2, 1:-1] - p[:-2, 2:]
    edges = xp.abs(gx) + xp.abs(gy) > 0.8
    for axis in (0, 1):  # dilation
        edges = edges | xp.roll(edges, 1, axis) | xp.roll(edges, -1, axis)
    sharp = xp.clip(rgb + 200 * (image - blurred)[..., None], 0, 255).astype(xp.uint8)
    sharp[edges] = 255
    thumbnail = xp.hypot(gx, gy).reshape(height // 4, 4, width // 4, 4).mean(axis=(1, 3))
    return sharp, thumbnail


def make_backtest(xp, scale):
    r = np.random.default_rng(17)
    return _put(xp, 100 * np.exp(np.cumsum(r.normal(2e-4, 0.01, (2500, _n(1500, scale))), axis=0)))


def run_backtest(xp, prices):
    def moving_mean(x, days):
        total = xp.cumsum(x, axis=0)
        return (total[days:] - total[:-days])[100 - days :] / days

    returns = xp.diff(xp.log(prices), axis=0)
    trend = moving_mean(prices[1:], 20) / moving_mean(prices[1:], 100) - 1
    risk = xp.sqrt(moving_mean(returns**2, 50) - moving_mean(returns, 50) ** 2)
    position = xp.where(xp.abs(trend) > 0.01, xp.sign(trend), 0) * xp.minimum(0.01 / risk, 2)
    profit = position[:-1] * returns[101:] - 1e-4 * xp.abs(xp.diff(position, axis=0))
    wealth = xp.cumprod(1 + profit, axis=0)
    sharpe = profit.mean(axis=0) / profit.std(axis=0) * math.sqrt(252)
    worst_days = xp.sort(profit, axis=0)[:120].mean(axis=0)
    return wealth[-1], sharpe, worst_days, wealth.argmax(axis=0), xp.median(wealth, axis=1)


PROGRAMS = {
    "mlp_adam": (make_mlp_adam, run_mlp_adam, 2e-3),
    "sklearn_pipeline": (make_sklearn_pipeline, run_sklearn_pipeline, 1e-6),
    "scipy_audio": (make_scipy_audio, run_scipy_audio, 1e-3),
    "group_by": (make_group_by, run_group_by, 1e-10),
    "data_cleaning": (make_data_cleaning, run_data_cleaning, 1e-10),
    "image_filters": (make_image_filters, run_image_filters, 1e-5),
    "backtest": (make_backtest, run_backtest, 1e-8),
}
