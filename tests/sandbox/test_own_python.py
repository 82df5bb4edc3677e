import subprocess
import sys

import pandas as pd
import pytest

from abs_sandbox import Sandbox, SandboxError
from tests.sandbox.samples import assert_same, awkward_table, plain_values
from tests.sandbox.test_confinement import need


@pytest.mark.parametrize(
    ("backend", "level"), [("fork", "bubblewrap"), ("fork", "landlock"), ("replay", "auto")]
)
async def test_values_cross_to_python_3_10_with_pandas_1_5_and_back(old_python, backend, level):
    need(level)
    modern = pd.DataFrame({"text": ["a", None], "day": pd.to_datetime(["2024-01-31", None])})
    modern["never"] = pd.Series(["9999-12-31", "2024-01-01"], dtype="datetime64[s]")
    variables = {"tables": {"awkward": awkward_table()}, "values": plain_values(), "modern": modern}
    setup = "import sys, pandas as pd; from importlib.util import find_spec"
    async with Sandbox(
        python=old_python, variables=variables, setup=setup, backend=backend, confinement=level
    ) as root:
        capture = {
            "where": "sys.version_info[:2], pd.__version__[:3], "
            "find_spec('abs_sandbox'), find_spec('pyarrow')",
            "modern": "modern.text.str.upper().tolist()[0], modern.day.dt.day[0], modern.never[0].year",
            "monthly": "modern.dropna().set_index('day').resample('M').size().index",
            "repeated hour": "pd.Timestamp('2024-10-27 01:30Z').tz_convert('Europe/Berlin').to_pydatetime()",
        }
        outcome = (await root.run("tables['awkward'], values", capture=capture)).outcome
    assert outcome.captured["where"] == ((3, 10), "1.5", None, None)
    assert_same(outcome.value, (awkward_table(), plain_values()))
    assert outcome.captured["modern"] == ("A", 31, 9999)
    assert outcome.captured["monthly"].freqstr == "ME"
    assert outcome.captured["repeated hour"].isoformat() == "2024-10-27T02:30:00+01:00"


async def test_a_wrong_interpreter_gets_one_clear_line(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)  # noqa: ASYNC221
    for python, words in [
        (tmp_path / "missing", "is not a program"),
        (tmp_path / "bare", "is not a program"),
        ("true", "not a Python interpreter"),
        (tmp_path / "bare/bin/python", "pip install ipykernel"),
    ]:
        with pytest.raises(SandboxError, match=words) as caught:
            await Sandbox(python=python).__aenter__()
        assert "\n" not in str(caught.value)
        assert caught.value.outcome is None
