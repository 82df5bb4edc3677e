import json
import math
from collections import Counter

import pytest

from abs_tasks import SandboxOptions
from abs_tasks.benchmarks.tablebench import TableBench
from abs_tasks.benchmarks.tablebench.metrics import score_text
from abs_tasks.benchmarks.tablebench.rows import Chart, Table
from abs_tasks.benchmarks.tablebench.scorer import same_numbers
from abs_tasks.text.code_blocks import fenced
from tests.standin.provider import Provider
from tests.tasks.evaluation.shop import arguments, command, stored

TABLE = {"columns": ["town", "people"], "data": [["Ash", "1,200"], ["Elm", "300"], ["Oak", 501]]}


def write_rows(folder, *rows):
    lines = [
        {
            "id": "x",
            "qtype": kind,
            "qsubtype": subtype,
            "table": TABLE,
            "question": question,
            "answer": answer,
        }
        | ({"chart_type": "bar"} if kind == "Visualization" else {})
        for kind, subtype, question, answer in rows
    ]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder / "rows.jsonl"


CHART = ("Visualization", "ChartGeneration", "Draw the people.", "y_references = [[1200, 300, 501]]")
MEAN = ("NumericalReasoning", "Aggregation", "What is the mean?", "667")
PROSE = ("DataAnalysis", "DescriptiveAnalysis", "Describe it.", "Three towns, hushword included.")


def test_the_published_outputs_reproduce_the_published_figures(shared, tmp_path, capsys):
    data = shared / "data" / "tablebench" / "TableBench.jsonl"
    places = {(row.id, row.groups["subtype"]): row.index for row in TableBench().load(data)}
    examples = map(
        json.loads, (data.parent / "examples" / "o3-mini-DP-parsed.jsonl").read_bytes().splitlines()
    )
    lines = [{"index": places[row["id"], row["qsubtype"]], "output": row["prediction"]} for row in examples]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, lines)))
    words = ["score", "tablebench", "--data", data, "--predictions", tmp_path / "p.jsonl", "--json"]
    summary = command(capsys, words)[1]
    assert (summary["total"], summary["score"]) == (54, pytest.approx(58.34, abs=0.15))
    assert {name: tally["score"] for name, tally in summary["breakdowns"]["type"].items()} == {
        "FactChecking": 83.33,
        "NumericalReasoning": 87.5,
        "DataAnalysis": pytest.approx(26.17, abs=0.3),
        "Visualization": 66.67,
    }
    corrected = [tally["corrected_score"] for tally in (*summary["breakdowns"]["type"].values(), summary)]
    assert corrected == [45.14, 91.67, 87.5, 66.67, 70.33]


def test_every_row_loads_and_every_text_reference_gets_full_marks(shared):
    rows = TableBench().load(shared / "data" / "tablebench" / "TableBench.jsonl")
    assert Counter(row.split for row in rows) == {"dev": 222, "test": 664}
    assert len({row.groups["subtype"] for row in rows}) == 18
    texts = [row for row in rows if isinstance(row.reference, str)]
    scores = [score_text(row.question.subtype, row.reference, row.reference) for row in texts]
    assert len(scores) == 836 and {(score.official, score.corrected) for score in scores} == {(1, 1)}


def test_a_number_a_chart_and_prose_go_through_the_search_and_no_reference_does(tmp_path, capsys):
    def script(messages, sample):
        text = " ".join(message["content"] for message in messages)
        if "len(df) + 0" in text:
            return "Three towns."
        if "Draw the people." in text:
            return fenced("plt.bar(df['town'], df['people'])\nplt.show()")
        return fenced("answer = len(df) + 0" if "Describe it." in text else "answer = df['people'].mean()")

    with Provider(script) as provider:
        flags = ["--data", write_rows(tmp_path, MEAN, CHART, PROSE), "--split", "all"]
        _, summary, _ = command(capsys, arguments(provider, "tablebench", tmp_path / "out", *flags))
    records = stored(tmp_path / "out")
    assert [records[0]["output"], records[2]["output"]] == ["Final Answer: 667", "Final Answer: Three towns."]
    assert [record["score"]["official"] for record in records] == [1, 1, pytest.approx(2 / 3)]
    assert (summary["score"], summary["corrected_score"], summary["judged"]) == (55.89, 88.89, 2)
    assert "hushword" not in json.dumps(provider.requests)


@pytest.mark.parametrize(
    ("row", "output", "official", "detail"),
    [
        (MEAN, fenced("1/0") + fenced("print('Final Answer: ', len(open('table.csv').read()) + 627)"), 1, ""),
        (MEAN, fenced("print(1)") + "\nFinal Answer: 667", 1, ""),
        (CHART, fenced("plt.bar(df['town'], df['people'])"), 0, "NameError"),
        (CHART, "Final Answer: 1200, 300, 501", 0, "no program"),
    ],
)
async def test_programs_made_elsewhere_get_only_table_csv(tmp_path, row, output, official, detail):
    [loaded] = TableBench().load(write_rows(tmp_path, row))
    score = await TableBench().scorer(SandboxOptions()).score(loaded, output)
    assert (score.official, score.detail) == (official, detail)


@pytest.mark.parametrize(
    ("chart_type", "program", "numbers"),
    [
        ("line", "plt.plot([1, 2]); plt.plot([5, float('nan')])", (1, 2, 5, math.nan)),
        ("hbar", "plt.barh(['a', 'b'], [3, 4.004])", (4, 3)),
        ("waterfall", "plt.bar([0, 1], [5, -2], bottom=[0, 5])", (5, -2)),
        ("pie", "plt.pie([1, 3])", (10, 30)),
        ("area", "plt.fill_between([0, 1, 2], [4, 5, 6])", (4, 5, 6)),
        ("radar", "plt.subplot(polar=True).plot([0, 2, 4, 0], [7, 8, 9, 7])", (7, 8, 9)),
        ("scatter", "plt.scatter([1, 2], [8, 9]); plt.show()", (8, 9)),
    ],
)
def test_the_numbers_of_each_kind_of_chart(tmp_path, monkeypatch, chart_type, program, numbers):
    from abs_tasks.benchmarks.tablebench.in_kernel import plt, run_program

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", plt.show)
    drawn = json.loads(run_program(program, "", {"plt": plt}, chart_type))
    assert same_numbers(Chart(chart_type, numbers, False), drawn), drawn
    assert not same_numbers(Chart(chart_type, (*numbers[1:], 99), False), drawn)


def test_the_last_of_two_columns_with_one_name_survives_in_table_csv():
    assert Table(columns=["a", "b", "a"], data=[[1, None, "x,y"]]).as_csv() == 'a,b\n"x,y",\n'
