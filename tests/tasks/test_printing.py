import pandas as pd
import pytest

from abs_agent.wording import usage_text
from abs_tasks.text.printing import print_answer
from abs_tasks.values import to_json

TABLE = pd.DataFrame({"\x1b[2Jname": ["[bold]a\nb", *["c"] * 1499], "amount": [0.1 + 0.2, *range(1499)]})


@pytest.fixture
def terminal(capsys, monkeypatch):
    def shown(value, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setenv("TERM", "dumb")
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        print_answer(to_json(value))
        return capsys.readouterr().out

    return shown


def test_a_pipe_gets_every_row_on_one_plain_line(capsys):
    print_answer(to_json(TABLE))
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[0].split(), lines[1].split()) == (
        1501,
        [r"\x1b[2Jname", "amount"],
        [r"[bold]a\nb", "0.3"],
    )


def test_a_terminal_gets_a_ruled_part_with_the_true_size(terminal):
    text = terminal(TABLE)
    assert "─" in text and "The first 20 of 1,500 rows." in text and len(text.splitlines()) == 23
    assert r"\x1b[2Jname" in text and r"[bold]a\nb" in text and "\x1b[2J" not in text


def test_columns_that_do_not_fit_are_counted_and_no_number_loses_digits(terminal):
    text = terminal(pd.DataFrame([[123456789.25] * 30]).add_prefix("c"))
    assert "of 30 columns" in text and "…" not in text
    assert text.count("123456789.25") == int(text.partition("The first ")[2].split()[0]) >= 4


@pytest.mark.parametrize(
    ("cost", "text"), [(0.000023, "$0.000023"), (0.0012, "$0.0012"), (1.5, "$1.5000"), (0, "free")]
)
def test_a_cost_keeps_two_significant_digits(cost, text):
    counts = dict.fromkeys(["calls", "reused_calls", "input_tokens", "cached_tokens", "output_tokens"], 1)
    assert f"out, {text}, " in usage_text({**counts, "cost": cost, "seconds": 1})
