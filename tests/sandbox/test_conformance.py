"""What every back end must do. Replaying costs a kernel for each sibling, so one step often checks much."""

import anyio
import pandas as pd
import pytest
import pytest_asyncio

from abs_sandbox import Limits, Opaque, Sandbox, SandboxError
from tests.sandbox.samples import assert_same, awkward_table, plain_values

pytestmark = pytest.mark.asyncio(loop_scope="module")
PNG = b"\x89PNG"


@pytest.fixture(scope="module", params=["fork", "replay"])
def backend(request):
    return request.param


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def root(backend, tmp_path_factory):
    given = tmp_path_factory.mktemp("inputs") / "given.txt"
    given.write_text("original")
    sandbox = Sandbox(variables={"items": [1]}, setup="import os, sys", files=[given], backend=backend)
    async with sandbox as branch:
        assert sandbox.backend == backend
        yield branch
    assert given.read_text() == "original"


async def after(branch, *steps):
    for step in steps:
        branch = await branch.run(step)
        assert branch.outcome.ok, branch.outcome.error
    return branch


async def value(branch, *steps):
    return (await after(branch, *steps)).outcome.value


async def test_state_passes_to_children_and_not_to_siblings(root):
    parent = await after(root, "numbers = (n for n in range(9)); next(numbers)")
    change = "items.append(2); sys.flag = 1; os.environ['A'] = 'b'; next(numbers)"
    look = "items, hasattr(sys, 'flag'), os.environ.get('A'), next(numbers)"
    assert await value(parent, change, look) == ([1, 2], True, "b", 2)
    assert await value(parent, look) == ([1], False, None, 1)


async def test_outcome_holds_output_and_last_value(root):
    code = "print('é'); print('warn', file=sys.stderr); os.system('echo shell'); display([2]); {'a': 7**99}"
    branch = await after(root, code)
    outcome = branch.outcome
    assert (outcome.stdout, outcome.stderr) == ("é\nshell\n[2]\n", "warn\n")
    assert (outcome.value, outcome.value_text) == ({"a": 7**99}, repr({"a": 7**99}))
    branch = await after(branch, "x = 1")
    assert (branch.outcome.stdout, branch.outcome.value, branch.outcome.value_text) == ("", None, "")
    branch = await after(branch, "list(range(10**5))")
    assert branch.outcome.value == list(range(10**5))
    assert len(branch.outcome.value_text) < 5000
    assert await value(branch, "def f(): pass\nf") == Opaque("function", "<function f>")


async def test_errors_show_only_the_steps_own_lines(root):
    branch = await after(root, "import json\ndef parse(text):\n    return json.loads(text)")
    branch = await branch.run("print('before')\nkept = 1\nparse('{')", before="\n\nhidden = 1")
    outcome = branch.outcome
    assert outcome.error.splitlines()[:2] == [
        "Line 3: parse('{')",
        "Earlier step, line 3: return json.loads(text)",
    ]
    assert outcome.error.splitlines()[2].startswith("JSONDecodeError: Expecting")
    assert (outcome.ok, outcome.error_type, outcome.error_line) == (False, "JSONDecodeError", 3)
    assert (outcome.fault, outcome.stdout) == (None, "before\n")
    for code, error_type, line in [
        ("\n\nx = (", "SyntaxError", 3),
        ("\n%matplotlib inline\n1 / 0", "ZeroDivisionError", 3),
        ("exit(2)", "SystemExit", 1),
        ("def f():\n    f()\nf()", "RecursionError", 2),
        ("raise KeyboardInterrupt", "KeyboardInterrupt", 1),
        ("raise ValueError(object(), os.path.abspath('a'), '\\udc80')", "ValueError", 1),
        ("from json import nothing", "ImportError", 1),
        ("input('name?')", "EOFError", 1),
    ]:
        branch = await branch.run(code)
        assert (branch.outcome.error_type, branch.outcome.error_line) == (error_type, line)
        assert len(branch.outcome.error) < 300
        assert not any(part in branch.outcome.error for part in ("0x", "abs-sandbox", "/lib/"))
    assert await value(branch, "kept, hidden") == (1, 1)


async def test_capture_runs_after_a_failed_step_too(root):
    capture = {"answer": "answer", "nothing": "None", "broken": "1 / 0"}
    branch = await root.run("answer = 10**30; raise ValueError", capture=capture)
    assert branch.outcome.captured == {"answer": 10**30, "nothing": None}
    branch = await branch.run("pass", before="del answer", capture=capture)
    assert branch.outcome.captured == {"nothing": None}


async def test_variables_brought_in_reach_descendants_and_not_siblings(root):
    table = awkward_table()
    parent = await root.run("items.append(n)", before="n = len(df)", variables={"df": table, "items": [7]})
    table.iloc[0, 0] = 5
    assert await value(root, "items, 'df' in globals()") == ([1], False)
    assert_same(await value(parent, "items, df"), ([7, len(table)], awkward_table()))
    with pytest.raises(SandboxError, match="A variable cannot be copied"):
        await parent.run("pass", variables={"numbers": (n for n in range(3))})
    with pytest.raises(SandboxError, match="must be text"):
        await parent.run("pass", variables={1: 2})


async def test_a_step_can_use_asyncio_threads_and_fork(root):
    steps = [
        "import asyncio; a = asyncio.run(asyncio.sleep(0, 1)); sys.stdout.close()",
        "b = await asyncio.sleep(0, 2)",
        "from concurrent.futures import ThreadPoolExecutor as P",
        "with P() as p: c = p.submit(int, 3).result()",
        "if os.fork(): os.wait()",
    ]
    assert await value(root, *steps, "print(a), b, c") == (None, 2, 3)


async def test_files_pass_to_children_and_not_to_siblings(root):
    parent = await after(root, "os.mkdir('out'); open('out/a', 'w').write('parent'); open('b', 'w').close()")
    assert parent.outcome.files == {"out/a": b"parent", "b": b""}
    child = await after(parent, "open('out/a', 'a').write('+child'); os.remove('b'); open('c', 'w').close()")
    assert child.outcome.files == {"out/a": b"parent+child", "c": b""}
    look = "open('out/a').read(), sorted(os.listdir()), open('given.txt').read()"
    assert await value(child, look) == ("parent+child", ["c", "given.txt", "out"], "original")
    await parent.run("open('given.txt', 'w').write('spoilt')")
    assert await value(parent, look) == ("parent", ["b", "given.txt", "out"], "original")


async def test_open_files_are_not_shared_between_siblings(root):
    parent = await after(
        root,
        "import tempfile; source = open('given.txt', 'rb', 0); source.read(2)\n"
        "log, spool = open('log', 'ab', 0), tempfile.TemporaryFile(buffering=0); log.write(b'p')",
    )
    for mark in (b"1", b"2"):
        code = f"log.write({mark}); spool.write({mark}); spool.seek(0)\n"
        code += "source.read(2), open('log', 'rb').read(), spool.read()"
        assert await value(parent, code) == (b"ig", b"p" + mark, mark)


async def test_random_numbers_drawn_by_an_ancestor_stay_the_same(root):
    draw = "random.random(), np.random.rand()"
    parent = await after(root, f"import random, numpy as np; drawn = {draw}; drawn")
    first, second = [await value(parent, f"drawn, ({draw})") for _ in range(2)]
    assert first == second
    assert first[0] == parent.outcome.value != first[1]


async def test_descendants_outlive_a_closed_branch(root):
    parent = await after(root, "x = 1; open('a', 'w').write('kept'); path = os.path.abspath('a')")
    child = await after(parent, "x += 1")
    await parent.close()
    await parent.close()
    assert await value(child, "x, open('a').read(), open(path).read()") == (2, "kept", "kept")
    with pytest.raises(SandboxError, match="branch is closed"):
        await parent.run("x")


async def test_siblings_run_at_once_while_their_parent_is_closed(root):
    parent, seen = await after(root, "x = 10"), {}

    async def add(number):
        seen[number] = await value(parent, f"x += {number}; x")

    async with anyio.create_task_group() as group:
        for number in range(3):
            group.start_soon(add, number)
        await anyio.wait_all_tasks_blocked()
        await parent.close()
    assert seen == {0: 10, 1: 11, 2: 12}


async def test_tables_arrive_exact_and_options_stay_in_their_branch(backend):
    table = awkward_table()
    variables = {"df": table, "values": plain_values()}
    async with Sandbox(variables=variables, setup="import pandas as pd", backend=backend) as root:
        change = "pd.options.display.max_rows = 3; df.iloc[0, 0] = 5; df.drop(columns='g', inplace=True)"
        assert await value(root, change, "pd.options.display.max_rows, 'g' in df") == (3, False)
        assert_same(await value(root, "pd.options.display.max_rows, df, values"), (60, table, plain_values()))
    pd.testing.assert_frame_equal(table, awkward_table())


async def test_scikit_learn_works_in_a_child_after_its_parent(root):
    data = "import numpy as np; from sklearn.cluster import KMeans; X = np.repeat([[0.0], [9.0]], 600, 0)"
    fit = "sorted(KMeans(2, n_init=1).fit(X).cluster_centers_.round().ravel())"
    jobs = "from joblib import Parallel, delayed; Parallel(2)(delayed(abs)(-n) for n in range(3))"
    assert await value(root, data, fit, jobs, f"{fit}, eval({jobs.split('; ')[1]!r})") == ([0, 9], [0, 1, 2])


async def test_figures_come_back_once_as_png(root):
    code = "import matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.savefig('a.png'); plt.show(); plt.figure()"
    branch = await root.run(code, capture={"open": "plt.get_fignums()"})
    assert [figure[:4] for figure in branch.outcome.figures] == [PNG, PNG]
    assert (branch.outcome.files["a.png"][:4], branch.outcome.captured) == (PNG, {"open": [1, 2]})
    assert branch.outcome.stderr == ""
    assert len((await after(branch, "plt.bar([1], [2])")).outcome.figures) == 1


async def test_failed_setup_carries_its_outcome(backend):
    with pytest.raises(SandboxError, match="ZeroDivisionError") as caught:
        await Sandbox(setup="x = 1\n1 / 0", backend=backend).__aenter__()
    assert caught.value.outcome.error_line == 2
    with pytest.raises(SandboxError, match="time limit") as caught:
        await Sandbox(
            setup="while True: pass", limits=Limits(setup_seconds=0.2), backend=backend
        ).__aenter__()
    assert caught.value.outcome.fault == "timeout"
