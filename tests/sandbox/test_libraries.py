"""Analysts' libraries under confinement, each used again in a step after the one that first used it."""

import asyncio
import warnings
from pathlib import Path

import pandas as pd
import pytest
import zmq.asyncio

from abs_sandbox import Sandbox
from tests.sandbox.test_confinement import need

TABLE = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0], "y": [3.0, 5.0, 7.0, 9.0]})
CGROUP_MEMBERS = Path("/sys/fs/cgroup").rglob("cgroup.procs")
USES = {
    "import statsmodels.formula.api as smf\nsmf.ols('y ~ x', df).fit().params.round(6).tolist()": [1, 2],
    "from sklearn.ensemble import RandomForestClassifier as Forest\n"
    "Forest(5, n_jobs=2, bootstrap=False).fit(df[['x']], df.y > 6).score(df[['x']], df.y > 6)": 1,
    "from scipy import fft, stats\nstats.linregress(df.x, df.y).slope, fft.fft([1, 2], workers=2)[0]": (2, 3),
    "import seaborn as sns\n[bar.get_height() for bar in sns.barplot(df, x='x', y='y').patches]": [
        3,
        5,
        7,
        9,
    ],
}
# Replacing a connection waits for its threads, and files are read on threads of their own.
DUCKDB = """\
import duckdb
connection = duckdb.connect()
df.to_csv('a.csv'); df.to_parquet('b.parquet')
query = "SELECT sum(a.y) FROM 'a.csv' JOIN 'b.parquet' USING (x) JOIN df USING (x)"
duckdb.sql(query).fetchall(), connection.sql(query).fetchall()
"""


async def use_twice(uses, confinement, backend):
    need(confinement)
    async with Sandbox(variables={"df": TABLE}, confinement=confinement, backend=backend) as branch:
        for code, expected in [*uses.items()] * 2:
            branch = await branch.run(code)
            assert (branch.outcome.error, branch.outcome.value) == (None, expected)


@pytest.mark.parametrize("backend", ["fork", "replay"])
@pytest.mark.parametrize("confinement", ["bubblewrap", "landlock"])
async def test_duckdb(confinement, backend):
    await use_twice({DUCKDB: ([(24,)], [(24,)])}, confinement, backend)


@pytest.mark.parametrize("confinement", ["bubblewrap", "landlock"])
async def test_statsmodels_scikit_learn_scipy_and_seaborn(confinement):
    await use_twice(USES, confinement, "fork")


async def test_of_its_control_groups_a_step_reads_only_the_limits():
    need("landlock")
    if not (members := next(CGROUP_MEMBERS, None)):
        pytest.skip("this system has no control groups")
    async with Sandbox(confinement="landlock") as root:
        assert (await root.run(f"open({str(members)!r})")).outcome.error_type == "PermissionError"


async def test_pyzmq_does_not_warn_about_the_event_loop_of_windows(monkeypatch):
    class Loop:
        """Takes the place of the running loop, which pyzmq would alter."""

        def __getattr__(self, name):
            return lambda *_, **__: None

    def choose_as_on_windows(loop):
        zmq.asyncio._get_selector_windows(Loop())
        return loop

    monkeypatch.setattr(asyncio, "ProactorEventLoop", Loop, raising=False)
    monkeypatch.setattr("tornado.platform.asyncio.AddThreadSelectorEventLoop", lambda loop: loop)
    monkeypatch.setattr(zmq.asyncio, "_get_selector", choose_as_on_windows)
    with warnings.catch_warnings(record=True, action="always") as shown:
        choose_as_on_windows(None)
        async with Sandbox():
            pass
    assert sum("Proactor" in str(warning.message) for warning in shown) == 1
