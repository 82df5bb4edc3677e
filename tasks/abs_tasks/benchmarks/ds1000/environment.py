"""Building the pinned environment, and finding it again."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from abs_agent.errors import InputError
from abs_tasks.benchmarks.ds1000.pins import LIBRARIES, PINS, PYTHON

DATASETS = {
    "penguins": "penguins.csv",
    "tips": "tips.csv",
    "exercise": "exercise.csv",
    "planets": "planets.csv",
    "california_housing": "cal_housing_py3.pkz",
}
"""What some problems load by name, and the file that seaborn or scikit-learn keeps it in."""

_FETCH_TABLE = "import sys, seaborn; seaborn.load_dataset(sys.argv[1], data_home=sys.argv[2])"
_FETCH_HOUSING = "import sys, sklearn.datasets as d; d.fetch_california_housing(data_home=sys.argv[2])"
_AVX_512 = "AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL"
_MARKER = "abs-agent-ds1000"


def default_folder() -> Path:
    return user_cache_path("abs-agent") / "ds1000"


def python_in(folder: Path) -> Path:
    return folder / "python.exe" if sys.platform == "win32" else folder / "bin" / "python"


def datasets_beside(python: Path) -> Path:
    """Where the data sets are kept. SEABORN_DATA, which seaborn itself honours, names another folder."""
    if named := os.environ.get("SEABORN_DATA"):
        return Path(named).expanduser().absolute()
    folder = python.parent.parent if python.parent.name == "bin" else python.parent
    return folder / "share" / "ds1000"


def surroundings(python: Path) -> dict[str, Any]:
    """The arguments of a Sandbox in which the data sets load without a network."""
    folder = datasets_beside(python)
    environment = {"CUDA_VISIBLE_DEVICES": "-1", "TF_CPP_MIN_LOG_LEVEL": "3"}
    if platform.machine() in ("x86_64", "AMD64"):
        # With AVX-512, NumPy sorts ties in another order, and some tests depend on the usual one.
        environment["NPY_DISABLE_CPU_FEATURES"] = _AVX_512
    if not folder.is_dir():
        return {"environment": environment}
    homes = dict.fromkeys(("SEABORN_DATA", "SCIKIT_LEARN_DATA"), str(folder))
    return {"environment": environment | homes, "readable": [folder]}


def find_python(python: str | Path | None) -> Path:
    """The interpreter that was named, or else the one that `prepare` built."""
    if python is None:
        if not (built := python_in(default_folder())).is_file():
            raise InputError(
                "DS-1000 runs under its own library versions. "
                "Build them with `abs-agent prepare ds1000`, or pass --python."
            )
        return built
    if (found := shutil.which(Path(python).expanduser())) is None:
        raise InputError(f"{python} is not a program. Pass --python the path of a Python interpreter.")
    # Not resolved: a virtual environment's interpreter is a link out of it.
    return Path(found).absolute()


def build(folder: Path, libraries: Sequence[str] = LIBRARIES) -> Path:
    """Install what the problems of `libraries` need into `folder`, or add it to an earlier build."""
    wanted = {name.capitalize() for name in libraries}
    if unknown := sorted(wanted - set(LIBRARIES)):
        raise InputError(f"DS-1000 has no library {unknown[0]!r}. Choose among {', '.join(LIBRARIES)}.")
    folder = folder.absolute()
    ours = (folder / "conda-meta" / _MARKER).is_file()
    if not ours and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something else. Pass --into a new or empty folder.")
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        raise InputError(f"Getting Python {PYTHON} takes micromamba, mamba or conda. Install one of them.")

    pins = [pin for pin in PINS if wanted & set(pin.libraries)]
    from_conda = [f"python={PYTHON}", "pip", *(pin.conda for pin in pins if pin.conda)]
    from_pip = ["ipykernel", *(f"{pin.package}=={pin.version}" for pin in pins if not pin.conda)]
    where = ["--yes", "--quiet", "--prefix", str(folder), "--override-channels", "--channel", "conda-forge"]
    try:
        _install(conda, "install" if ours else "create", *where, *from_conda)
    finally:
        # Marked even when interrupted, so that the same command can finish the job.
        if (folder / "conda-meta").is_dir():
            (folder / "conda-meta" / _MARKER).touch()
    python = python_in(folder)
    _install(str(python), "-I", "-m", "pip", "install", "--quiet", "--root-user-action=ignore", *from_pip)
    return python


def add_datasets(python: Path, source: Path | None) -> list[str]:
    """Copy the data sets from `source`, or else download them. Returns the files that are still missing."""
    folder = datasets_beside(python)
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in DATASETS.items():
        if (folder / file).is_file():
            continue
        if source is None:
            fetch = _FETCH_TABLE if file.endswith(".csv") else _FETCH_HOUSING
            subprocess.run([python, "-I", "-c", fetch, name, folder], capture_output=True, check=False)
        elif (source / file).is_file():
            shutil.copyfile(source / file, folder / file)
    return [file for file in DATASETS.values() if not (folder / file).is_file()]


def _install(*command: str) -> None:
    # An installer's chatter is progress, and progress goes to stderr.
    if subprocess.run(command, stdout=2, stdin=subprocess.DEVNULL, check=False).returncode:
        raise InputError("The installer failed, for the reason above. Put that right and run this again.")
