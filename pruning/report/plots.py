"""Line plots, each with a sentence and a table that say the same without sight."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from statistics import fmean

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pruning.report.markup import Html, image, table, tag

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#666666", "#cc79a7", "#e69f00")  # Okabe and Ito's
MARKERS = "osD^vP*"
MOST_MARKED = 30  # points of a line that get a marker, and a row in its table


@dataclass
class Plot:
    x_name: str
    y_name: str
    joined: bool = True
    lines: dict[str, dict[float, list[float]]] = field(default_factory=dict)

    def add(self, name: str, points: Iterable[tuple[float, float]]) -> None:
        """Points added under one name at one x are shown as their mean and range."""
        line = self.lines.setdefault(name, defaultdict(list))
        for x, y in points:
            line[x].append(y)

    def svg(self) -> bytes:
        style = {"text.parse_math": False, "svg.hashsalt": "earsight", "font.size": 11}
        with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
            figure = Figure((8, 3.6), layout="constrained")
            axes, drawn = figure.add_subplot(xlabel=self.x_name, ylabel=self.y_name), []
            for line, colour, marker in zip(self.lines.values(), cycle(COLOURS), cycle(MARKERS)):
                xs = sorted(line)
                look = marker * (len(xs) <= MOST_MARKED or not self.joined) + "-" * self.joined
                drawn += axes.plot(xs, [fmean(line[x]) for x in xs], look, color=colour)
                if self.joined:
                    lows, highs = ([end(line[x]) for x in xs] for end in (min, max))
                    axes.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=0)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            figure.legend(drawn, list(self.lines), loc="outside right upper", frameon=False)
            figure.savefig(file := io.BytesIO(), format="svg", metadata=dict.fromkeys(SVG_NOTES))
        return file.getvalue()

    def html(self) -> Html:
        ends, rows = [], list[tuple[object, ...]]()
        for name, line in self.lines.items():
            xs = sorted(line)
            first, last = (f"{fmean(line[x]):.4g} at {x:.4g}" for x in (xs[0], xs[-1]))
            ends.append(f"{name}: {first}" + f" to {last}" * (len(xs) > 1) + ".")
            shown = sorted({*xs[:: 1 + len(xs) // MOST_MARKED], xs[-1]})
            rows += [(name, x, fmean(line[x]), min(line[x]), max(line[x])) for x in shown]
        alt = " ".join([f"{self.y_name} against {self.x_name}.", *ends])
        numbers = table(["Line", self.x_name, self.y_name, "Least", "Most"], rows)
        summary = tag("summary", f"{self.y_name}: the figures")
        return tag("div", image(self.svg(), "svg+xml", alt), tag("details", summary, numbers))


SVG_NOTES = ("Creator", "Date", "Format", "Type")  # left out, so that a plot is reproducible
