"""Fills each line such as `<!-- generated: commands -->` in the reference from the code."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

import griffe

from abs_agent import Task
from abs_agent.methods import METHODS, make_method
from abs_tasks.frontends.cli import app

ROOT = Path(__file__).parents[2]
OWN_GROUPS = {"Arguments", "Parameters"}


def on_page_markdown(markdown: str, **_) -> str:
    def section(marker: re.Match) -> str:
        name, *arguments = marker[1].split()
        return SECTIONS[name](*arguments)

    return re.sub(r"(?m)^<!-- generated: (.+) -->$", section, markdown)


def commands() -> str:
    """Each command with its own flags, then each group of flags that commands share, once."""
    application = app._app()
    grouped = {name: _flags_by_group(application[name]) for name in app._COMMANDS}
    shared: dict[str, dict[str, list[str]]] = {}
    for groups in grouped.values():
        for title in (title for title in groups if title not in OWN_GROUPS):
            shared.setdefault(title, {}).update(groups[title])

    parts = []
    for name, groups in grouped.items():
        parts += [f"## {name}", app._COMMANDS[name]]
        own = [row for title, flags in groups.items() if title in OWN_GROUPS for row in flags.values()]
        parts.append(_table(["Argument", "Meaning"], own))
        links = [_group_link(title, groups[title], shared[title]) for title in shared if title in groups]
        if links:
            parts.append(f"Shared flags: {', '.join(links)}.")
    parts.append("## Shared flags")
    for title, flags in shared.items():
        parts += [f"### {title} {{#{_anchor(title)}}}", _table(["Flag", "Meaning"], flags.values())]
    return "\n\n".join(parts)


def settings() -> str:
    parts = []
    for name in METHODS:
        values = make_method(name).settings
        rows = [
            [
                f"`{field.alias or key}`",
                f"`{str(getattr(values, key)).lower()}`",
                _text(field.description or _docstring(type(values), key)),
            ]
            for key, field in type(values).model_fields.items()
        ]
        parts += [f"### {name}", _table(["Setting", "Default", "Meaning"], rows) or "It has no settings."]
    return "\n\n".join(parts)


def names(package: str) -> str:
    """A mkdocstrings block for each public name, functions first."""
    module = import_module(package)
    blocks = []
    for name in sorted(module.__all__, key=lambda name: name[0].isupper()):
        # A task's members are what the search calls, and they are listed once, under Task.
        is_a_task = Task in getattr(getattr(module, name), "__mro__", ())[1:]
        blocks.append(f"::: {package}.{name}" + ("\n    options: {members: false}" if is_a_task else ""))
    return "\n\n".join(blocks)


SECTIONS = {"commands": commands, "settings": settings, "names": names}


def _flags_by_group(command) -> dict[str, dict[str, list[str]]]:
    groups: dict[str, dict[str, list[str]]] = {}
    for argument in command.assemble_argument_collection(parse_docstring=True):
        if argument.show:
            title = argument.parameter.group[0].name
            groups.setdefault(title, {})[argument.name] = _flag_row(argument)
    return groups


def _flag_row(argument) -> list[str]:
    usage, meaning = argument.name, _text(argument.parameter.help or "")
    if choices := argument.get_choices():
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    if usage.startswith("--") and not argument.is_flag():
        usage += " VALUE"
    return [f"`{usage}`", meaning + (" Required." if argument.required else "")]


def _group_link(title: str, taken: Iterable[str], whole: Iterable[str]) -> str:
    link = f"[{title}](#{_anchor(title)})"
    return link if set(taken) == set(whole) else f"{link} (only {' '.join(f'`{flag}`' for flag in taken)})"


def _anchor(title: str) -> str:
    return "flags-" + "-".join(re.findall(r"\w+", title.lower()))


def _docstring(model: type, field: str) -> str:
    """Python drops the docstrings of attributes, so they are read from the source."""
    for owner in model.__mro__:
        if owner.__module__.startswith("abs_agent."):
            member = _engine()[f"{owner.__module__.partition('.')[2]}.{owner.__name__}"].members.get(field)
            if member and member.docstring:
                return member.docstring.value
    return ""


@cache
def _engine() -> griffe.Module:
    return griffe.load("abs_agent", search_paths=[ROOT])


def _text(plain: str) -> str:
    """Help is plain text but for its code spans, so nothing else in it may be taken for Markdown or HTML."""
    pieces = re.split(r"(`[^`]*`)", " ".join(plain.split()))
    pieces[::2] = [re.sub(r"[\\*_\[\]|<>&]", lambda mark: f"&#{ord(mark[0])};", text) for text in pieces[::2]]
    return "".join(pieces)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if lines[2:] else ""
