import json
import pickle

import pytest

from abs_agent.errors import InputError
from abs_tasks import SandboxOptions
from abs_tasks.benchmarks import find_benchmark
from abs_tasks.benchmarks.protocol import Row
from abs_tasks.benchmarks.questions import Questions
from tests.standin.provider import Provider
from tests.tasks.evaluation.shop import arguments, command, stored, write_questions


@pytest.mark.parametrize(
    ("expected", "output", "right"),
    [
        (5076.0, "5076", True),
        (14.92, "14.9200001", True),
        (14.92, "14.921", False),
        (14.92, "NaN", False),
        (1748203395110420925, "1748203395110420924", False),
        ("1748203395110420925", "1748203395110420925", True),
        ("02134", "2134", False),
        ("Sat", '["Sat"]', True),
        ("Sat", "It is Saturday.\nFinal Answer: Sat", True),
        ("Final Answer: no", '"Final Answer: no"', True),
        ("Sat", '"sat"', False),
        (3, '[{"count": 3}]', True),
        (1, "true", False),
        (0, "null", False),
        (["a", "b"], '["a", "b"]', True),
        (["a", "b"], '["b", "a"]', False),
        (["a", "b"], '["a", "b", "c"]', False),
        (["a", "b"], '[{"name": "a"}, {"name": "b"}]', True),
        (None, "null", True),
        (None, "Ambiguous: 127", True),
        (None, "127", False),
        (None, "0", False),
        (127, "Ambiguous: 127", True),
    ],
)
async def test_an_output_against_what_is_expected(expected, output, right):
    score = await Questions().scorer(SandboxOptions()).score(Row(0, "", None, {}, None, expected), output)
    assert score.official == right


def test_a_portable_row_needs_no_files(tmp_path):
    benchmark, path = find_benchmark(str(write_questions(tmp_path, 1)), None)
    sent = pickle.dumps(benchmark.portable(benchmark.load(path)[0]))
    (tmp_path / "shop.csv").unlink()
    task = benchmark.task(pickle.loads(sent).question, SandboxOptions())
    assert task.tables["shop"]["price"].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b'{"files": ["a.csv"], "question": "?"}', "line 1.*`expected`"),
        (b'\n{"files": [], "question": "?", "expected": 1}', "line 2.*`files`"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, content, message):
    (tmp_path / "q.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Questions().load(tmp_path / "q.jsonl")


def test_an_unknown_benchmark_lists_the_known():
    with pytest.raises(InputError, match="tablebench"):
        find_benchmark("tablebunch", None)


def test_a_flagged_ambiguity_is_right_and_an_unreadable_table_is_not_run(tmp_path, capsys):
    tables = tmp_path / "tables"
    tables.mkdir()
    (tables / "cash.csv").write_text("Date,Paid\n03/04/2024,10\n04/05/2024,20\n")
    (tables / "broken.parquet").write_bytes(b"PAR1 and no more")
    lines = [
        {"files": [name], "question": "How much was paid in April?", "expected": None}
        for name in ("cash.csv", "broken.parquet")
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    step = "```python\nanswer = df.loc[pd.to_datetime(df['Date']).dt.month == 4, 'Paid'].sum()\n```"
    with Provider(lambda messages, sample: step) as provider:
        words = arguments(provider, tmp_path / "q.jsonl", tmp_path / "out", "--data", tables)
        _, summary, _ = command(capsys, words)
    assert (summary["total"], summary["score"], summary["not_run"]) == (1, 100, 1)
    assert stored(tmp_path / "out")[0]["output"].startswith("Ambiguous: ")
