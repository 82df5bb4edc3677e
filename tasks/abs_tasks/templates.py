"""Prompt templates, which fail on an undefined variable."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(package: str, name: str, /, **variables: object) -> str:
    """Fill the template `name` from the `prompts` folder of `package`."""
    return _environment(package).get_template(name).render(variables).strip()


@cache
def _environment(package: str) -> Environment:
    return Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
