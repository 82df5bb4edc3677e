"""The kernel's main script: load this folder as the package `abs_kernel`, then start ipykernel."""

import gc
import importlib.util
import sys
from pathlib import Path
from typing import Any

# Debugging and completion are never asked for, and are a third of a kernel's start-up.
UNWANTED = ("debugpy", "jedi")


def main() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("abs_kernel", here / "__init__.py")
    assert spec is not None
    sys.modules["abs_kernel"] = importlib.util.module_from_spec(spec)

    gc.disable()
    sys.modules.update(dict.fromkeys(UNWANTED))  # type: ignore[arg-type]
    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance()
    app.initialize(sys.argv[1:])
    for name in UNWANTED:
        del sys.modules[name]
    del sys.argv[1:]
    gc.freeze()
    gc.enable()
    app.start()


if __name__ == "__main__":
    main()
