"""From a scored run to the chance and the status of later answers."""

import json
import os
import shutil
from pathlib import Path

import pytest

from abs_agent import Agent, InputError
from abs_agent.calibration.model import SHIPPED, Calibration, find_calibration
from abs_agent.calibration.signals import MEANINGS
from abs_tasks.frontends.cli.app import run
from tests.scripts import Riddle, agent_for, is_verdict, script
from tests.standin.provider import Provider, Say
from tests.tasks.evaluation.shop import arguments, command, stored
from tests.tasks.evaluation.sums import Doubling, number_in, write_sums


def wavering(messages, sample):
    """Sure and right, except on multiples of 4. There its samples differ before they settle on a mistake."""
    if is_verdict(messages):
        return Say("yes", p_yes=0.9)
    number = number_in(messages)
    return str(2 * number + (0 if number % 4 else 1 + (sample == 0)))


def calibrations():
    return list(Path(os.environ["ABS_CALIBRATION_DIR"]).iterdir())


def evaluate(provider, folder, numbers, capsys, *flags):
    words = arguments(provider, "sums", folder / "run", "--profile", "small", *flags, method="adaptive")
    return command(capsys, [*words, "--data", write_sums(folder, numbers)])


async def test_a_calibration_gives_the_chance_and_decides_the_status_of_its_own_setup(tmp_path, capsys):
    with Provider(wavering) as provider:
        agent = agent_for(provider)
        before = await agent.solve(Doubling(400))
        assert (before.status, before.answer, before.p_right) == ("agreed", "801", None)
        assert evaluate(provider, tmp_path, range(1, 25), capsys)[0] == 0
        assert run(["calibrate", str(tmp_path / "run"), str(tmp_path / "run")]) == 0
        printed = capsys.readouterr().out
        assert "18 of 24 answers were right" in printed
        assert "So few questions cannot show 90% right" in printed

        sure, unsure = await agent.solve(Doubling(401)), await agent.solve(Doubling(404))
        assert (sure.status, unsure.status) == ("agreed", "contested")
        assert unsure.p_right < 0.5 < 0.85 < sure.p_right
        assert "chance of being right" in unsure.reason
        assert sure.signals.values.keys() == MEANINGS.keys()
        assert (await agent_for(provider, effort="high").solve(Doubling(401))).p_right == sure.p_right
        assert (await agent_for(provider, method="self-consistency").solve(Doubling(401))).p_right is None
    with Provider(script(["answer a"])) as other:
        assert (await agent_for(other).solve(Riddle())).p_right is None

    [file] = calibrations()
    kept = json.loads(file.read_text())
    unknown = kept["fit"] | {"terms": {"length": {"weight": 1, "low": 0, "high": 1}}}
    for content, message in (
        (json.dumps(kept | {"version": 2}), "Upgrade"),
        (json.dumps(kept | {"fit": unknown}), "does not measure: length"),
        ("{", "Delete it"),
    ):
        file.write_text(content)
        with pytest.raises(InputError, match=message):
            await agent.solve(Doubling(1))


def test_too_few_answers_or_no_signals_store_nothing(tmp_path, capsys):
    with Provider(wavering) as provider:
        evaluate(provider, tmp_path, range(1, 6), capsys)
    code, _, error = command(capsys, ["calibrate", tmp_path / "run"])
    assert (code, "4 right and 1 wrong" in error) == (2, True)
    old = shutil.copytree(Path(__file__).parents[3] / "docs/results/tables", tmp_path / "old")
    code, _, error = command(capsys, ["calibrate", old])
    assert (code, "earlier release" in error) == (2, True)
    assert not calibrations()


def test_a_run_records_who_answered_and_stops_if_it_cannot_escalate(tmp_path, capsys):
    def split(messages, sample):
        return Say("yes", p_yes=0.9) if is_verdict(messages) else str(sample * (number_in(messages) - 1) + 2)

    with Provider(split) as weak, Provider(wavering) as strong:
        code, summary, _ = evaluate(weak, tmp_path, [2], capsys, "--escalate", "no-such/model")
        assert (code, stored(tmp_path / "run") if summary else []) == (2, [])
        flags = "--escalate", "openai/stronger", "--escalate-api-base", strong.api_base
        assert evaluate(weak, tmp_path, [1, 2], capsys, *flags)[0] == 0
    found = [(record["output"], record["answered_by"]) for record in stored(tmp_path / "run")]
    assert found == [("2", weak.model), ("4", "openai/stronger")]


def test_the_shipped_calibration_is_the_fit_of_the_published_runs_and_the_users_own_comes_first():
    [file] = SHIPPED.iterdir()
    shipped = Calibration.model_validate_json(file.read_text())
    assert shipped.setup.model == Agent().model.name and find_calibration(shipped.setup) == shipped
    runs = (Path(__file__).parents[3] / "docs/results").glob("fit-*")
    assert run(["calibrate", *map(str, runs), "--error-rate", "0.2"]) == 0
    own = find_calibration(shipped.setup)
    assert (own.error_rate, own.answers) == (0.2, shipped.answers)
    weights = [{name: term.weight for name, term in each.fit.terms.items()} for each in (own, shipped)]
    assert weights[0] == pytest.approx(weights[1], abs=1e-2) and weights[0].keys() <= MEANINGS.keys()
