"""Draw the warm speeds that `whole_programs.py --json` saved, one panel per file, as an SVG.

python benchmarks/chart.py h100.json cpu.json > docs/speed.svg
"""

import argparse
import json
import math
from html import escape
from pathlib import Path

NAMES, PANEL, MARGIN, ROW, TOP = 150, 350, 44, 22, 62  # in pixels
PEERS = {"cupy": "CuPy", "numpy": "NumPy"}
STYLE = """
text { font: 13px sans-serif; fill: #24292f }
.note { font-size: 11px; fill: #57606a }
.win { fill: #1f77b4 }
.loss { fill: #e8710a }
.jit { fill: white; stroke: #24292f }
"""


def text(x, y, words, anchor="middle", kind=""):
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" class="{kind}">{escape(words)}</text>'


def speeds(figures, label):
    """Return one library's speed over the peer's, for each program that it got right."""
    return {
        name: row["peer"]["seconds"] / row[label]["seconds"]
        for name, row in figures["warm"].items()
        if row.get(label, {}).get("right")
    }


def panel(figures, names, left):
    """Yield the shapes of one device's bars, which start at 1x on a logarithmic scale."""
    ours, jit = speeds(figures, "clarray"), speeds(figures, "jit")
    powers = [0, 1, *map(math.log2, [*ours.values(), *jit.values()])]
    low, high = math.floor(min(powers)), math.ceil(max(powers))
    bottom, middle = TOP + ROW * len(names), left + PANEL / 2

    def position(speed):
        return left + MARGIN + (math.log2(speed) - low) / (high - low) * (PANEL - 2 * MARGIN)

    yield text(middle, 24, f"Times as fast as {PEERS[figures['peer']]}")
    yield text(middle, 40, figures["device"][:56], kind="note")
    if jit:
        yield text(middle, 54, "○ jax.jit, where it can run", kind="note")
    for power in range(low, high + 1):
        x, colour = position(2**power), "#d8dee4" if power else "#24292f"
        yield f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="{colour}"/>'
        yield text(x, bottom + 15, f"{2**power:.2g}" if power < 0 else f"{2**power}", kind="note")
    for row, name in enumerate(names):
        y = TOP + ROW * row
        if name not in ours:
            yield text(position(1) + 5, y + 15, "no result", "start", "note")
            continue
        speed = ours[name]
        start, end = sorted([position(1), position(speed)])
        kind = "win" if speed >= 1 else "loss"
        yield f'<path d="M{start:.1f} {y + 4}H{end:.1f}v{ROW - 8}H{start:.1f}z" class="{kind}"/>'
        if name in jit:
            yield f'<circle cx="{position(jit[name]):.1f}" cy="{y + ROW // 2}" r="4" class="jit"/>'
        yield text(left + PANEL - 4, y + 15, f"{speed:.{1 if speed >= 2 else 2}f}x", "end")


def chart(runs):
    first = speeds(runs[0], "clarray")
    names = dict.fromkeys(name for figures in runs for name in figures["warm"])
    names = sorted(names, key=lambda name: -first.get(name, 0))
    width, height = NAMES + PANEL * len(runs) + 10, TOP + ROW * len(names) + 26
    shapes = [text(NAMES, TOP + ROW * row + 15, name, "end") for row, name in enumerate(names)]
    for column, figures in enumerate(runs):
        shapes += panel(figures, names, NAMES + PANEL * column)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
            f'<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>",
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    print(chart([json.loads(path.read_text()) for path in parser.parse_args().files]))
