"""What a program did to the rows, and what the other treatment gives, on real kernels."""

import ast
import json
from collections import Counter
from contextlib import asynccontextmanager

import pytest

from abs_agent.task import ModelFacts
from abs_tasks import SandboxOptions, TableQuestion
from abs_tasks.execution.kernel_source import joined_source
from abs_tasks.sources.files import read_tables
from abs_tasks.tables.pandas.steps import KERNEL_MODULES, PandasSteps, kernel_contents
from abs_tasks.values.meaning import same_meaning
from tests.scripts import agent_for, py, script
from tests.standin.provider import Provider
from tests.tasks.tables.clinic import IMPOSSIBLE, MISTAKES, NAMES, NOTED, SOUND, TABLES


@asynccontextmanager
async def clinic(python=None):
    """A function that observes one program, for any question, in one kernel."""
    tables = read_tables(TABLES)
    async with SandboxOptions(python=python).sandbox(**kernel_contents(tables)) as root:

        async def see(code, question="What is it?", **options):
            steps = PandasSteps(tables, question, **{"profile": "strong", **options})
            branch = await steps.run(root, NAMES + code, ())
            seen = await steps.observe(branch, [NAMES + code])
            await branch.close()
            assert seen.answer, (code, seen.error, seen.refusal)
            return seen

        yield see


async def unmet(see, mistakes):
    """The pairs whose other treatment misses the right answer, or whose right program is doubted."""
    failures = []
    for check, wrong, right in mistakes:
        doubted, trusted = await see(wrong), await see(right)
        others = [each.alternative for each in doubted.objections if each.check == check and each.alternative]
        if not others or not same_meaning(others[0].value, trusted.answer.value) or trusted.objections:
            failures.append((wrong, doubted.objections, trusted.objections))
    return failures


async def test_a_mistake_is_doubted_with_the_right_answer_and_its_twin_is_not():
    async with clinic() as see:
        assert await unmet(see, MISTAKES) == []
        for code in IMPOSSIBLE:
            assert "never_true" in [objection.check for objection in (await see(code)).objections], code


async def test_each_kind_of_mistake_is_found_under_the_oldest_pandas(old_python):
    # There, assigning through a selection does change the table.
    one_of_each = {check: (check, *pair) for check, *pair in MISTAKES}.values()
    async with clinic(old_python) as see:
        assert await unmet(see, one_of_each) == []
        assert not (await see("p['bmi'].fillna(0, inplace=True)\nanswer = p.bmi.mean()")).objections


async def test_sound_programs_draw_no_doubt_and_rows_left_out_are_noted():
    async with clinic() as see:
        for question, code in SOUND:
            seen = await see(code, question)
            assert (seen.objections, seen.hints) == ((), ()), code
        for code, words in NOTED:
            seen = await see(code)
            assert not seen.objections, code
            assert words in " ".join(seen.notes), code


async def test_order_and_chance_are_not_taken_for_a_moved_answer():
    async with clinic() as see:
        ranked = await see("answer = sorted(v.ward.unique())", "List the wards in ascending order.")
        sampled = await see("answer = v.sample(800).merge(t).fee.sum()")
    assert ranked.objections[0].alternative.value == ["Ward 2", "Ward 9", "Ward 10"]
    assert [(each.check, each.alternative) for each in sampled.objections] == [("join_multiplied_rows", None)]


async def test_a_private_question_is_told_what_happened_and_no_cell():
    by_town = "w = p.pivot(index='patient', columns='town', values='excess')\n"
    programs = [
        *{check: wrong for check, wrong, _ in MISTAKES if "Ely" not in wrong}.values(),
        by_town + "answer = w.iloc[:, 0].mean()",
        "answer = d.set_index('doctor').T.iloc[2:, 0].astype(float).mul(0).idxmax()",
        "answer = t.kind.map({t.kind[0]: 1}).sum()",
        "answer = (v.discount > 10).sum()",
        "answer = len(p[p.town == p.town[0][:-1].upper()])",
        "answer = p.excess.sum()",
    ]
    told = []
    async with clinic() as see:
        for code in programs:
            seen = await see(code, "What about diss?", private=True, profile="small")
            told += [*seen.facts, *seen.hints, *(each.feedback or "" for each in seen.objections)]
    text = " ".join(told)
    cells = [
        "Ely",
        "ely ",
        "Diss",
        "Wells",
        "Abe",
        "Swab",
        "Blood",
        "Scan",
        "December",
        "Ward 1",
        "0.25",
        "1.10",
    ]
    assert [cell for cell in cells if cell in text] == []
    assert "found no match" in text
    assert "ordered as text" in text


@pytest.mark.parametrize("profile", ["small", "strong"])
async def test_a_repeated_mistake_is_contested_with_both_values_and_a_repair_wins(profile):
    wrong, right = (py(f"answer = (df['bmi']{step} >= 30).mean()") for step in ("", ".dropna()"))
    bmi = TABLES["patients"]["bmi"]
    results = []
    for steps in ([wrong], lambda last: [right] if "counted as failing" in last else [wrong]):
        with Provider(script(steps)) as provider:
            task = TableQuestion(TABLES["patients"], "What share is obese?")
            results.append(await agent_for(provider, profile=profile).solve(task))
    repeated, repaired = results
    assert (repeated.status, repeated.answer) == ("contested", (bmi >= 30).mean())
    assert repeated.alternatives[0].answer == repaired.answer == (bmi.dropna() >= 30).mean()
    assert any(
        f"{bmi.isna().sum()} of 60 rows" in note and "the answer is" in note for note in repeated.notes
    )
    assert repaired.objections == ()
    assert json.dumps(repeated.to_json())


async def test_a_mistake_in_an_earlier_step_is_tested_on_the_whole_path():
    async with TableQuestion(TABLES, "What is it?").for_search(ModelFacts("m", "strong")) as task:
        first, _ = await task.apply(await task.first_state(), "df = df[df.arrived <= '2023-05-31']")
        _, seen = await task.apply(first, "answer = len(df)")
    assert seen.objections[0].alternative.value == (TABLES["visits"]["arrived"] < "2023-06-01").sum()


def test_the_kernels_modules_share_no_name():
    body = ast.parse(joined_source(*KERNEL_MODULES)).body
    names = [
        node.targets[0].id if isinstance(node, ast.Assign) else getattr(node, "name", None) for node in body
    ]
    assert [name for name, count in Counter(filter(None, names)).items() if count > 1] == []
