"""The versions under which DS-1000's published scores were measured."""

from dataclasses import dataclass

PYTHON = "3.10"
LIBRARIES = ("Pandas", "Numpy", "Matplotlib", "Tensorflow", "Scipy", "Sklearn", "Pytorch")


@dataclass(frozen=True, slots=True)
class Pin:
    module: str
    """The name that code imports."""
    package: str
    version: str
    libraries: tuple[str, ...]
    """The groups of problems that it is installed for."""
    conda: str | None = None
    """Set when it comes from conda-forge instead of pip, to its specification there."""


PINS = (
    Pin("numpy", "numpy", "1.26.4", LIBRARIES),
    Pin("pandas", "pandas", "1.5.3", LIBRARIES),
    # pandas and NumPy reach for SciPy in interpolation, sparse data and statistics.
    Pin("scipy", "scipy", "1.12.0", LIBRARIES),
    Pin("yaml", "PyYAML", "6.0.1", ("Pandas",)),
    Pin("sklearn", "scikit-learn", "1.4.0", ("Numpy", "Scipy", "Sklearn", "Pytorch")),
    Pin("matplotlib", "matplotlib", "3.8.4", ("Matplotlib",)),
    Pin("seaborn", "seaborn", "0.13.2", ("Matplotlib",)),
    Pin("xgboost", "xgboost", "2.0.3", ("Sklearn",)),
    Pin("statsmodels", "statsmodels", "0.14.1", ("Sklearn",)),
    Pin("gensim", "gensim", "4.3.2", ("Pytorch",)),
    Pin("tensorflow", "tensorflow-cpu", "2.16.1", ("Tensorflow",)),
    # The benchmark pins 2.2.0. conda-forge skipped that release, and pip's build brings gigabytes of CUDA.
    Pin("torch", "torch", "2.3.0", ("Pytorch",), conda="pytorch=2.3.0=cpu_generic*"),
)
