"""Runs inside the kernel, and reads the numbers off the charts that a step drew."""

import sys

import numpy as np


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
