"""The README's plot."""

from pathlib import Path

from matplotlib.figure import Figure

OURS, PEERS = "#0b62d6", "#666666"
TITLES = {
    "inkread-fast": "inkread --fast",
    "inkread-accurate": "inkread --accurate",
    "paddle-tiny": "PP-OCRv6 tiny\n(faster-paddle)",
    "paddle-small": "PP-OCRv6 small\n(faster-paddle)",
    "rapidocr-openvino": "PP-OCRv6 small\n(RapidOCR)",
}


def accuracy_against_time(points: dict[str, tuple[float, float]], file: Path) -> None:
    """`points` holds each engine's milliseconds and character F1."""
    figure = Figure(figsize=(7, 3.6), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        colour = OURS if name.startswith("inkread") else PEERS
        axes.scatter(*point, s=60, color=colour, zorder=2)
        title = TITLES.get(name, name)
        axes.annotate(title, point, (0, 8), textcoords="offset points", ha="center", color=colour)
    axes.set(xlabel="Milliseconds for a page (less is better)", ylabel="Character F1, %")
    axes.margins(0.12, 0.25)
    axes.set_xlim(left=0)
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file)
