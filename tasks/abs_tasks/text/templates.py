"""Prompt templates, which fail on an undefined variable."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from abs_agent.models.protocol import Message


def render(package: str, name: str, /, **variables: object) -> str:
    """Fill the template `name` from the `prompts` folder of `package`."""
    return _environment(package).get_template(name).render(variables).strip()


@cache
def preamble_of(package: str, *examples: str) -> tuple[Message, ...]:
    """The package's instructions, then the templates `examples` as the turns of a conversation."""
    turns = [turn for name in examples for turn in render(package, name).split("\n---\n")]
    return (
        Message("system", render(package, "instructions.jinja")),
        *(Message("assistant" if place % 2 else "user", turn) for place, turn in enumerate(turns)),
    )


@cache
def _environment(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
