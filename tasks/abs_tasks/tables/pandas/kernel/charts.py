"""Runs inside the kernel, and reads the charts that a step drew."""

import io
import sys
import warnings

import numpy as np


def chart_drawings() -> list[str]:
    """The open figures as SVG. An empty one, as `plt.figure()` leaves before `df.plot()`, is closed."""
    plt = sys.modules["matplotlib.pyplot"]
    drawings = []
    for figure in [plt.figure(number) for number in plt.get_fignums()]:
        if not figure.axes:
            plt.close(figure)
            continue
        # Long labels would be cut off at the figure's edge.
        if figure.get_layout_engine() is None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                figure.tight_layout()
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None})
        drawings.append(text.getvalue())
    return drawings


def chart_values() -> list[list[float]]:
    """The numbers in each series of the open figures."""
    plt = sys.modules["matplotlib.pyplot"]
    series = []
    for axes in (axes for number in plt.get_fignums() for axes in plt.figure(number).axes):
        series += [line.get_ydata(orig=False) for line in axes.lines]
        series += [bars.datavalues for bars in axes.containers if hasattr(bars, "datavalues")]
        series.append([(part.theta2 - part.theta1) / 360 for part in axes.patches if hasattr(part, "theta1")])
        for drawn in axes.collections:
            if type(drawn).__name__ == "PathCollection":
                series.append(drawn.get_offsets()[:, 1])
            elif drawn.get_array() is not None:
                series.append(drawn.get_array())
            else:
                series += [path.vertices[:, 1] for path in drawn.get_paths()]
        series += [image.get_array() for image in axes.images]
    return [np.asarray(values, dtype=float).ravel().tolist() for values in series if len(values)]
