"""Draws the training table."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure


def draw(results: dict[str, dict[str, float]], path: Path) -> None:
    """A panel of bars for each workload, from {workload: {contestant: rows a second}}."""
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "nn", "font.size": 10})
    figure = Figure(figsize=(10, 2.6), layout="constrained")
    figure.suptitle("Training speed on one core, relative to JAX (longer is faster)")
    panels = figure.subplots(1, len(results), sharey=True)
    for panel, (name, speeds) in zip(panels, results.items(), strict=True):
        ratios = [speed / speeds["JAX"] for speed in speeds.values()]
        colours = ["#1a66c2" if contestant == "nn" else "#a9b0b8" for contestant in speeds]
        bars = panel.barh(list(speeds), ratios, color=colours)
        panel.bar_label(bars, [f"{r:.3g}x" if r >= 1 else f"{r:.2g}x" for r in ratios], padding=3)
        panel.set(title=name, xticks=[], xlim=(0, 1.4 * max(ratios)))
        panel.spines[["top", "right", "bottom"]].set_visible(False)
        panel.tick_params(length=0)
    panels[0].invert_yaxis()
    figure.savefig(path, metadata={"Date": None})
