"""The public interface as data: what can be imported, how it is called, and each command's flags.

`python -m tests.released.surface` prints it, to be kept beside this file at each release.
"""

import importlib
import inspect
import json

from abs_tasks.frontends.cli import app

WHOLE = ["abs_agent", "abs_agent.models", "abs_sandbox", "abs_tasks"]
NAMED = {
    "abs_agent.errors": None,
    "abs_agent.events": None,
    "abs_agent.task": None,
    "abs_agent.search.node": None,
    "abs_agent.search.vote": None,
    "abs_agent.search.merging": None,
    "abs_tasks.benchmarks": ["BENCHMARKS", "make_benchmark"],
    "abs_tasks.benchmarks.protocol": None,
    "abs_tasks.benchmarks.json_lines": ["read_json_lines"],
    "abs_tasks.benchmarks.ds1000": ["DS1000"],
    "abs_tasks.benchmarks.ds1000.answers": ["extract_solution"],
    "abs_tasks.benchmarks.ds1000.environment": ["find_python", "surroundings"],
    "abs_tasks.benchmarks.ds1000.request": ["PromptRequest"],
    "abs_tasks.benchmarks.ds1000.shapes": ["parse_prompt"],
    "abs_tasks.evaluation.store": ["read_run"],
}


def is_ours(value):
    return getattr(value, "__module__", "").startswith("abs_")


def parameters(value):
    """Each as its name, its kind, and whether it must be given."""
    try:
        found = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    return [[each.name, each.kind.name, each.default is each.empty] for each in found]


def members(value):
    kinds = [kind for kind in getattr(value, "__mro__", ()) if is_ours(kind)]
    names = {name for kind in kinds for name in [*vars(kind), *getattr(kind, "__annotations__", ())]}
    found = {name: inspect.getattr_static(value, name, None) for name in sorted(names)}
    return {
        name: parameters(member) if inspect.isfunction(member) else None
        for name, member in found.items()
        if not name.startswith(("_", "model_"))
    }


def flags(command):
    main = app._app()
    arguments = main[command].assemble_argument_collection(default_parameter=main.default_parameter)
    return sorted({name for each in arguments if each.parse for name in each.names if name.startswith("--")})


def public_names(path):
    module = importlib.import_module(path)
    defined = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == path]
    names = module.__all__ if path in WHOLE else NAMED[path] or defined
    return {f"{path}:{name}": getattr(module, name) for name in names if not name.startswith("_")}


if __name__ == "__main__":
    names = {name: value for path in [*WHOLE, *NAMED] for name, value in public_names(path).items()}
    rows = {name: {"call": parameters(value), "members": members(value)} for name, value in names.items()}
    rows |= {f"abs-agent {command}": flags(command) for command in app._COMMANDS}
    print("{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items()) + "\n}")
