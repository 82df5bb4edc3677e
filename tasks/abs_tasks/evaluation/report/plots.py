"""A comparison's plots, as SVG."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abs_tasks.evaluation.records import Record
from abs_tasks.evaluation.report.comparison import DIFFICULTY, ComparedRun, Comparison
from abs_tasks.evaluation.report.statistics import Estimate, auroc
from abs_tasks.evaluation.report.tables import SIGNALS, accuracy, cost_each, label, signal_values, tokens_each
from abs_tasks.evaluation.summary import known_mean
from abs_tasks.text.escaping import inert

# Okabe and Ito's colours, which most kinds of colour blindness can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555")
_MARKERS = "osD^vPX*"
_MOST_GROUPS = 20
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "abs-agent",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


@dataclass(frozen=True, slots=True)
class Plot:
    table: str
    """The title of the table that it stands beside."""
    description: str
    svg: str


def plots_of(comparison: Comparison) -> list[Plot]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The text stays text, so the reader's browser finds the letters that matplotlib's font lacks.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        return [Plot(table, description, _svg(figure)) for table, description, figure in _figures(comparison)]


def _figures(comparison: Comparison) -> Iterator[tuple[str, str, Figure]]:
    entries = comparison.entries
    if not entries[0].marks:
        return
    if swept := _swept_setting(entries):
        yield "Accuracy", f"Accuracy against {swept}", _sweep(entries, swept)
    yield "Tokens and cost", "Accuracy against tokens and cost", _against_spending(entries)
    for name, groups in comparison.groups.items():
        if len(groups) <= _MOST_GROUPS:
            yield (
                f"By {name}",
                f"Accuracy by {name}",
                _by_group(entries, groups, with_spending=name == DIFFICULTY),
            )
    for entry in entries:
        if any(signal_values(entry, "e", right=side) for side in (True, False)):
            yield "What tells right paths from wrong", f"Densities in {label(entry)}", _densities(entry)


def _against_spending(entries: Sequence[ComparedRun]) -> Figure:
    measures: dict[str, Callable[[Sequence[Record]], float | None]] = {
        "Output tokens a question": lambda records: known_mean(
            r.usage.output_tokens for r in records if r.usage
        ),
        "All tokens a question": tokens_each,
    }
    if any(cost_each(entry.records) for entry in entries):
        measures["US dollars a question"] = cost_each
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, (title, measure) in zip(
        figure.subplots(1, len(measures), squeeze=False)[0], measures.items(), strict=True
    ):
        for place, entry in enumerate(entries):
            if (spent := measure(entry.records)) is not None:
                _point(axes, spent, accuracy(entry.records), place)
        axes.set(xlabel=title, ylabel="Accuracy, %", ylim=(-3, 103), xlim=(0, None))
    return _with_legend(figure, entries)


def _sweep(entries: Sequence[ComparedRun], setting: str) -> Figure:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots()
    points = sorted(
        ((float(str(_settings(e)[setting])), accuracy(e.records)) for e in entries), key=lambda p: p[0]
    )
    axes.plot([x for x, _ in points], [100 * y.value if y else np.nan for _, y in points], color=_COLOURS[0])
    for x, estimate in points:
        _point(axes, x, estimate, 0)
    axes.set(xlabel=setting, ylabel="Accuracy, %", ylim=(-3, 103))
    return figure


def _by_group(entries: Sequence[ComparedRun], groups: dict[str, set[int]], *, with_spending: bool) -> Figure:
    height = max(2.4, 0.9 + len(groups) * (0.2 + 0.16 * len(entries)), 0.24 * len(entries))
    figure = Figure(figsize=(9, height), layout="constrained")
    panels = figure.subplots(1, 3 if with_spending else 1, sharey=True, squeeze=False)[0]
    thickness = 0.8 / len(entries)
    for row, indices in enumerate(groups.values()):
        for place, entry in enumerate(entries):
            records = [record for record in entry.records if record.index in indices]
            y = row - 0.4 + thickness * (place + 0.5)
            _point(panels[0], y, accuracy(records), place, lying=True)
            width = float(np.mean([record.mean_width or 0 for record in records]))
            for axes, value in zip(panels[1:], (tokens_each(records), width), strict=False):
                axes.barh(y, value, 0.85 * thickness, color=_colour(place))
    names = [f"{_short(name)} (n = {len(indices)})" for name, indices in groups.items()]
    panels[0].set_yticks(range(len(groups)), names)
    panels[0].set(xlim=(-3, 103), ylim=(len(groups) - 0.5, -0.5))
    for axes, title in zip(panels, ("Accuracy, %", "Tokens a question", "Mean width"), strict=False):
        axes.set_xlabel(title)
        axes.grid(axis="y", visible=False)
    return _with_legend(figure, entries)


def _densities(entry: ComparedRun) -> Figure:
    figure = Figure(figsize=(9, 2.7), layout="constrained")
    figure.suptitle(_short(label(entry)), x=0.01, ha="left", fontsize=11)
    for axes, (signal, title) in zip(figure.subplots(1, 3), SIGNALS.items(), strict=True):
        right, wrong = (signal_values(entry, signal, right=side) for side in (True, False))
        for values, name, colour in ((right, "right", _COLOURS[0]), (wrong, "wrong", _COLOURS[5])):
            if values:
                shown = f"{name} ({len(values)})"
                axes.hist(values, bins=20, range=(0, 1), density=True, color=colour, alpha=0.55, label=shown)
        area = auroc(right, wrong)
        axes.set(xlim=(0, 1), xlabel=title if area is None else f"{title}, AUROC {area:.2f}")
        if right or wrong:
            axes.legend(fontsize=9)
    figure.axes[0].set_ylabel("Density")
    return figure


def _point(axes: Axes, at: float, estimate: Estimate | None, place: int, *, lying: bool = False) -> None:
    if estimate:
        along, across = [100 * estimate.low, 100 * estimate.high], [at, at]
        point = (100 * estimate.value, at) if lying else (at, 100 * estimate.value)
        axes.plot(*((along, across) if lying else (across, along)), color=_colour(place), alpha=0.45)
        axes.plot(*point, marker=_MARKERS[place % len(_MARKERS)], color=_colour(place), clip_on=False)


def _with_legend(figure: Figure, entries: Sequence[ComparedRun]) -> Figure:
    handles = [
        figure.axes[0].plot([], [], _MARKERS[place % len(_MARKERS)], color=_colour(place))[0]
        for place in range(len(entries))
    ]
    figure.legend(handles, [_short(label(entry)) for entry in entries], loc="outside right upper")
    return figure


def _swept_setting(entries: Sequence[ComparedRun]) -> str | None:
    """The one numeric setting in which three or more runs differ, if there is such."""
    settings = [_settings(entry) for entry in entries]
    names = {name for each in settings for name in each}
    differing = [name for name in names if len({str(each.get(name)) for each in settings}) > 1]
    if len(entries) < 3 or len(differing) != 1:
        return None
    return differing[0] if all(type(each.get(differing[0])) in (int, float) for each in settings) else None


def _settings(entry: ComparedRun) -> dict[str, object]:
    settings: dict[str, object] = dict(entry.run.plan.settings)
    own = settings.pop("set", None)
    return settings | own if isinstance(own, dict) else settings


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def _short(text: str) -> str:
    return "\n".join(textwrap.wrap(inert(text), 34, max_lines=2, placeholder="…"))


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
