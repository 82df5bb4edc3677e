"""The viewer, in a real browser with no network."""

import anyio
import pytest

from abs_agent import Answer, Objection, Observation, Trace, make_method
from abs_tasks.frontends.cli.app import run
from tests.released.test_stored_formats import FIXTURES
from tests.scripts import WIDE, Riddle, agent_for, script
from tests.standin.provider import Provider

HOSTILE = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!--{{ 7*7 }}\x1b[2J"


@pytest.fixture
def visit(browser, tmp_path):
    context, problems = browser.new_context(offline=True, viewport={"width": 1280, "height": 800}), []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda message: problems.append(message.text))
    context.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url)
    )

    def opened(path):
        if path.suffix == ".json":
            assert run(["view", str(path), "--html", str(tmp_path / "page.html")]) == 0
            path = tmp_path / "page.html"
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert problems == []


def searched(path, task, steps, judge=lambda shown: 0.9, **options):
    # The browser's driver has an event loop of its own in this thread.
    with Provider(script(steps, judge)) as provider, anyio.from_thread.start_blocking_portal() as portal:
        portal.call(lambda: agent_for(provider, **options).solve(task, trace=path))
    return path


@pytest.fixture
def repaired(tmp_path):
    """Round 1: think, its twin, a failure and a rejected step. Round 2 answers."""

    def steps(last):
        return ["answer 7"] if "think" in last or "It broke" in last else ["think", "think", "fail", "stray"]

    def judge(shown):
        return 0.001 if "stray" in shown else 0.9

    return searched(tmp_path / "trace.json", Riddle(), steps, judge, method=make_method("adaptive", WIDE))


def test_the_answer_comes_first_then_the_tree_and_the_winning_step(visit, repaired):
    page, trace = visit(repaired), Trace.load(repaired)
    assert (page.inner_text("header .answer").strip(), page.inner_text(".badge")) == ("7", "Agreed")
    assert page.locator(".answer").bounding_box()["y"] < page.locator("#tree").bounding_box()["y"]
    for fate in ("kept", "merged", "pruned"):
        assert page.locator(f".node.{fate}").count() == sum(node.fate == fate for node in trace.nodes) > 0
    assert page.locator(".node.winning").evaluate_all("all => all.map(n => n.id)") == [
        "node-1",
        f"node-{trace.winner}",
    ]
    first = trace.rounds[0]
    assert (
        f"width {first.width}\nuncertainty {first.uncertainty:.2f}"
        in page.locator(".round header").first.inner_text()
    )
    assert page.locator("#edges path.winning").count() == 1
    assert page.inner_text("#step h2") == f"Step {trace.winner}, round 2"


def test_a_chosen_step_shows_its_verdict_feedback_and_exactly_what_was_sent(visit, repaired):
    page, trace = visit(repaired), Trace.load(repaired)
    page.click("#node-3")
    assert "It broke." in page.inner_text("#step") and "0.01" in page.inner_text("#step dl")
    page.click("#node-4")
    node = trace.nodes[3]
    for place, (prompt, replies) in enumerate([(node.prompt, ["stray"]), (node.verifier_prompt, ["no"])]):
        shown = page.locator("#step details").nth(place).locator("pre").all_text_contents()
        assert shown == [*(message.content for message in trace.prompts[prompt]), *replies]


def test_it_works_by_keyboard_alone(visit, repaired):
    page, winner = visit(repaired), Trace.load(repaired).winner
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == f"node-{winner}":
            break
    for key, node in [
        ("ArrowLeft", 1),
        ("ArrowDown", 2),
        ("End", 4),
        ("ArrowUp", 3),
        ("w", winner),
        ("ArrowLeft", 1),
        ("ArrowRight", winner),
    ]:
        page.keyboard.press(key)
        assert page.evaluate("document.activeElement.id") == f"node-{node}"
        assert page.inner_text("#step h2").startswith(f"Step {node},")


def test_it_follows_the_systems_theme_and_can_be_switched(visit, repaired):
    page = visit(repaired)

    def is_dark():
        paper, ink = page.evaluate(
            "['backgroundColor', 'color'].map(p => +getComputedStyle(document.body)[p].match(/\\d+/))"
        )
        assert abs(paper - ink) > 150
        return paper < ink

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_markup_anywhere_stays_text(visit, tmp_path):
    class Hostile(Riddle):
        statement = HOSTILE
        max_steps = 1

        async def apply(self, state, step):
            answer = Answer([{HOSTILE: HOSTILE, "id": 12345678901234567891}] if step[0] == "a" else HOSTILE)
            return state, Observation(
                HOSTILE, answer, objections=(Objection(HOSTILE, HOSTILE, HOSTILE),), workings=(HOSTILE,)
            )

        def answer_json(self, value):
            return value

    page = visit(searched(tmp_path / "trace.json", Hostile(), [f"a {HOSTILE}"] * 3 + [f"b {HOSTILE}"]))
    for button in page.locator(".node").all():
        button.click()
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]
    assert page.text_content("h1") == page.locator("header th").first.text_content() == HOSTILE
    assert "12345678901234567891" in page.inner_text("#node-1")


def test_500_nodes_are_all_there_and_can_be_reached(visit, tmp_path):
    task = Riddle()
    task.max_steps = 6
    method = make_method("beam", {"width": 10, "samples": 10, "lambda": 1})
    page = visit(searched(tmp_path / "trace.json", task, [f"think {n}" for n in range(10)], method=method))
    assert (page.locator(".node").count(), page.locator("#edges path").count()) == (510, 500)
    page.focus("#node-1")
    for key in ["ArrowRight"] * 5 + ["End"]:
        page.keyboard.press(key)
    assert page.inner_text("#step h2") == "Step 510, round 6"
    box = page.locator("#node-510").bounding_box()
    assert 0 <= box["y"] <= 800 and page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_keys_need_no_focus_and_arrows_lead_only_to_related_steps(visit, repaired):
    page = visit(repaired)
    for keys, node in [(["ArrowLeft"], 1), (["End", "ArrowUp", "ArrowUp", "ArrowRight"], 2), (["n", "p"], 1)]:
        for key in keys:
            page.keyboard.press(key)
        assert page.inner_text("#step h2").startswith(f"Step {node},")


def test_every_repair_has_a_line_and_only_feedback_that_was_sent_is_called_so(visit, tmp_path):
    task = Riddle()
    task.max_steps = 2

    def steps(last):
        return ["answer 7", "answer 7", "fail again"] if "broke" in last else ["fail"]

    path = searched(tmp_path / "trace.json", task, steps, method=make_method("adaptive", WIDE))
    page, nodes = visit(path), Trace.load(path).nodes
    repairs = [node for node in nodes if node.repairs]
    assert page.locator("#edges path.repair").count() == len(repairs)
    assert "merged" in {node.fate for node in repairs}
    sent = {}
    for node in (node for node in nodes if node.feedback):
        page.click(f"#node-{node.id}")
        sent[node.id] = "Feedback sent" in page.inner_text("#step")
    assert {id for id in sent if sent[id]} == {node.repairs for node in repairs} < set(sent)


def test_on_a_phone_a_large_table_a_tie_and_the_other_answers_can_all_be_read(visit, tmp_path):
    trace = Trace.load(FIXTURES / "trace-v1.json")
    rows = [{f"column {c}": f"some words {r}" for c in range(10)} for r in range(200)]
    others = [
        {"answer": [7, 30], "labels": ["March", "April"], "confidence": 0, "code": "", "paths": 0},
        {"answer": [[9.0]], "confidence": 0.5, "code": trace.nodes[0].step, "paths": 1},
    ]
    trace.statement = "Which of all these customers is it? " * 8
    trace.result |= {"status": "contested", "answer": rows, "confidence": 0.5, "alternatives": others}
    trace.winner = None
    trace.save(tmp_path / "trace.json")
    page = visit(tmp_path / "trace.json")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("(h1 => h1.scrollHeight <= h1.clientHeight)(document.querySelector('h1'))")
    last = page.locator(".finding > .scroll tr").nth(200)
    assert "words 199" in last.inner_text() and last.bounding_box()["height"] < 40
    assert page.evaluate("document.documentElement.scrollWidth") == 390 and "tied" in page.inner_text(
        ".status"
    )
    reading, runner_up = page.locator(".other").all()
    assert reading.inner_text().split() == ["Taken", "the", "other", "way:", "March", "7", "April", "30"]
    assert runner_up.locator("img").count() == 1


def test_a_search_that_failed_before_any_step_says_so(visit, tmp_path):
    Trace(statement="Why?", failure="The key was refused").save(tmp_path / "trace.json")
    page = visit(tmp_path / "trace.json")
    assert "The key was refused" in page.inner_text("header") and "took no step" in page.inner_text("#step")


def test_a_figure_is_shown_with_its_step(visit):
    page = visit(FIXTURES / "trace-v1.json")
    assert page.locator("img.figure").evaluate_all("all => all.map(image => image.naturalWidth > 0)") == [
        True,
        True,
    ]
