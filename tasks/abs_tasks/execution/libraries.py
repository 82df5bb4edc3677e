"""The analysts' libraries that a kernel will have, for a prompt to name."""

from importlib import metadata

from abs_sandbox.interpreter import package_folders
from abs_tasks.execution.sandbox_options import SandboxOptions

_LIBRARIES = ("pandas", "numpy", "scipy", "statsmodels", "scikit-learn", "matplotlib", "seaborn", "duckdb")


def installed_libraries(options: SandboxOptions) -> str:
    """Such as "pandas 2.2, numpy 1.26". It starts no kernel, but blocks to ask another Python, once."""
    folders = package_folders(options.python)
    found = (next(iter(metadata.distributions(name=name, path=folders)), None) for name in _LIBRARIES)
    return ", ".join(
        f"{name} {'.'.join(package.version.split('.')[:2])}"
        for name, package in zip(_LIBRARIES, found, strict=True)
        if package
    )
