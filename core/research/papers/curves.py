"""The three-way paper's figures 3 to 6: perplexity during training."""

from pathlib import Path

from core.errors import MissingExtraError
from core.research.papers.rows import Results
from core.research.training.presets import THREE_WAY_MODELS


def draw_curves(results: Results, path: Path) -> None:
    """Write an SVG file, the same for the same results."""
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError as error:
        raise MissingExtraError("Drawing the curves", "research") from error
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    shapes = sorted({shape[1:] for shape in THREE_WAY_MODELS.values()})
    for model, (attention, size, layers) in sorted(THREE_WAY_MODELS.items(), key=lambda m: m[1]):
        steps, scores = zip(*results[model]["curve"], strict=True)
        label = f"{model}: {size}, {layers} layer{'s' * (layers > 1)}"
        colour = f"C{shapes.index((size, layers))}"
        panels[int(attention)].plot(steps, scores, marker=".", label=label, color=colour)
    for panel, title in zip(panels, ("Without attention", "With attention"), strict=True):
        panel.set(title=title, xlabel="step")
        panel.grid(alpha=0.3)
        panel.legend()
    panels[0].set_ylabel("dev perplexity per word piece")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chimein"}):
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
