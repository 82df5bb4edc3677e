"""Fingerprints of values, taken inside the kernel.

The kernel may be another Python with other libraries, where this package is not installed. So this file is
sent as source text, imports only the standard library up front, and stays valid on Python 3.10.
"""

import hashlib
import json
import numbers
import re
import sys
import types
from typing import Any

_DIGITS = 9
_BITS = 24
_MANY_CELLS = 1000
_DEPTH = 12
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_PREVIEW_LENGTH = 500


def report(namespace: dict[str, Any], names: list[str]) -> str:
    """JSON that describes each of `names` that is set."""
    return json.dumps({name: describe(namespace[name]) for name in names if name in namespace})


def state_digest(namespace: dict[str, Any], given: set[str]) -> str:
    """Exact, unlike a fingerprint, since later steps go on from it. Raises for a value of another kind."""
    own = {name: value for name, value in namespace.items() if name not in given and name[:1] != "_"}
    return _digest(repr(_exact(dict(sorted(own.items())))))


def plain(value: Any) -> Any:
    """A tensor as an array, which can leave the sandbox."""
    if _is(value, "torch", "Tensor"):
        return value.detach().to_dense().numpy()
    return value.numpy() if _is(value, "tensorflow", "Tensor", "Variable") else value


def describe(value: Any) -> dict[str, Any]:
    kind = _kind(value)
    types_held = (type(value).__name__, getattr(value, "dtypes", None), getattr(value, "dtype", None))
    return {
        "kind": kind,
        "fingerprint": fingerprint(value),
        "types": str(types_held) if _is_array(value) else type(value).__name__,
        "preview": _preview(value),
        "blank": kind in ("data", "scalar") and _is_blank(value),
    }


def fingerprint(value: Any) -> str:
    """Equal for values that mean the same, whatever their containers, number types and rounding noise."""
    try:
        text = repr(_canonical(value, 0))
    except Exception:  # Any library's object can arrive here, and one that resists still has a repr.
        text = _text(value)
    return _digest(text)


def _digest(content: str | bytes) -> str:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


def _exact(value: Any) -> Any:
    if _is(value, "pandas", "DataFrame", "Series"):
        cells = sys.modules["pandas"].util.hash_pandas_object(value).to_numpy().tobytes()
        columns = list(value.dtypes.items()) if value.ndim == 2 else (value.name, value.dtype)
        return _digest(cells), columns, list(value.index.names)
    if isinstance(value, (dict, list, tuple)):
        return type(value), [_exact(item) for item in (value.items() if isinstance(value, dict) else value)]
    if value is None or _kind(value) in ("scalar", "module") or _is(value, "pandas", "Timestamp"):
        return repr(value)
    raise TypeError(type(value))


def _is(value: Any, module: str, *classes: str) -> bool:
    # A library that nothing imported cannot have made the value, and importing it would cost seconds.
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in classes))


def _is_array(value: Any) -> bool:
    return (
        _is(value, "numpy", "ndarray")
        or _is(value, "torch", "Tensor")
        or _is(value, "tensorflow", "Tensor", "Variable")
        or _is(value, "scipy.sparse", "spmatrix")
        or _is(value, "pandas", "Index", "Series", "DataFrame")
    )


def _kind(value: Any) -> str:
    if value is None or value is Ellipsis:
        return "nothing"
    if isinstance(value, types.ModuleType):
        return "module"
    if isinstance(value, (types.FunctionType, type)):
        return "definition"
    if isinstance(value, (numbers.Number, str, bytes)) or _is(value, "numpy", "generic"):
        return "scalar"
    if isinstance(value, (list, tuple, dict, set, frozenset)) or _is_array(value):
        return "drawing" if _is_drawing(value) else "data"
    return "drawing" if _is_drawing(value) else "object"


def _is_drawing(value: Any) -> bool:
    if _is(value, "numpy", "ndarray") and value.dtype == object:
        value = value.ravel().tolist()
    if isinstance(value, (list, tuple)) and value:
        value = value[-1]
    return type(value).__module__.split(".")[0] in ("matplotlib", "mpl_toolkits", "seaborn")


def _is_blank(value: Any) -> bool:
    if _is(value, "pandas", "Series", "DataFrame", "Index") or _is(value, "numpy", "ndarray"):
        if not value.size:
            return True
        pandas = sys.modules.get("pandas")
        missing = pandas.isna(value) if pandas else value != value
        return bool(sys.modules["numpy"].all(sys.modules["numpy"].asarray(missing)))
    if isinstance(value, (list, tuple, dict, set, frozenset, str)):
        return not value
    return isinstance(value, numbers.Real) and bool(value != value)


def _canonical(value: Any, depth: int) -> Any:
    if depth > _DEPTH:
        return type(value).__name__
    if value is None or isinstance(value, (str, bytes, bool)):
        return str(value) if isinstance(value, str) else value
    if isinstance(value, (int, float)):
        return _number(value)
    if isinstance(value, complex):
        return ("complex", _number(value.real), _number(value.imag))
    if isinstance(value, (list, tuple)):
        # A list that holds itself would branch at every level.
        return [None if item is value else _canonical(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return ("dict", sorted(repr(_canonical(item, depth + 1)) for item in value.items()))
    if isinstance(value, (set, frozenset)):
        return ("set", sorted(repr(_canonical(item, depth + 1)) for item in value))
    return _canonical_object(value, depth + 1)


def _canonical_object(value: Any, depth: int) -> Any:
    if _is(value, "pandas", "DataFrame"):
        columns = [_cells(value.iloc[:, position].to_numpy(), depth) for position in range(value.shape[1])]
        return ("table", _canonical(value.columns, depth), _canonical(value.index, depth), columns)
    if _is(value, "pandas", "Series"):
        return ("series", _canonical(value.index, depth), _cells(value.to_numpy(), depth))
    if _is(value, "pandas", "Index") or _is(value, "pandas.api.extensions", "ExtensionArray"):
        return _cells(value.to_numpy(), depth)
    if _is(value, "numpy", "ndarray", "generic"):
        return _cells(value, depth)
    if _is(value, "torch", "Tensor") or _is(value, "tensorflow", "Tensor", "Variable"):
        return _canonical(plain(value), depth)
    if _is(value, "scipy.sparse", "spmatrix"):
        entries = sys.modules["scipy.sparse"].find(value)
        return ("sparse", value.shape, _canonical(entries, depth))
    if isinstance(value, types.FunctionType):
        code = value.__code__
        return ("function", code.co_code, code.co_names, _ADDRESS.sub("", repr(code.co_consts)))
    if _kind(value) == "object" and getattr(value, "__dict__", None):
        # A repr may leave out what matters, such as whether a model has been fitted.
        public = {name: item for name, item in vars(value).items() if not name.startswith("_")}
        return (_text(value), _canonical(public, max(depth, _DEPTH - 4)))
    return _text(value)


def _cells(array: Any, depth: int) -> Any:
    kind = array.dtype.kind
    if kind in "mM":
        return (kind, _cells(array.astype(kind + "8[us]").astype("int64"), depth))
    if array.size < _MANY_CELLS:
        return _canonical(array.tolist(), depth)
    # Cell by cell, a table of a million rows would take a minute.
    numpy = sys.modules["numpy"]
    with numpy.errstate(all="ignore"):
        if kind in "iu" or (kind == "f" and (array == array.astype("int64")).all()):
            content = array.astype("int64").tobytes()
        elif kind == "f":
            mantissas, exponents = numpy.frexp(array.astype("float64"))
            rounded = numpy.ldexp(numpy.rint(mantissas * 2**_BITS), exponents - _BITS) + 0.0
            content = numpy.where(numpy.isnan(rounded), numpy.nan, rounded).tobytes()
        else:
            content = _text(array.tolist())
    return (array.shape, _digest(content))


def _number(number: float) -> Any:
    if not isinstance(number, int) and not number.is_integer():
        number = float(f"{number:.{_DIGITS}g}")
    return int(number) if isinstance(number, int) or number.is_integer() else number


def _text(value: Any) -> str:
    return _ADDRESS.sub("", repr(value))


def _preview(value: Any) -> str:
    if _is(value, "pandas", "DataFrame"):
        text = str(value.to_string(max_rows=10, max_cols=12, max_colwidth=30, show_dimensions="truncate"))
    elif _is(value, "pandas", "Series"):
        text = str(value.to_string(max_rows=10))
    else:
        text = _text(value)
    return text if len(text) <= _PREVIEW_LENGTH else text[:_PREVIEW_LENGTH] + " ..."
