"""A few rows of our own in the format of each benchmark. The right answer is 12, B or yes."""

import json

LINES = {
    "gsm8k": [{"question": f"What are {n} and {12 - n}?", "answer": "SECRET\n#### 12"} for n in range(4)],
    "aqua": [{"question": "3 * 4?", "options": ["A)7", "B)B)12"], "rationale": "SECRET", "correct": "B"}] * 2,
    "commonsenseqa": [
        {
            "id": "c1",
            "answerKey": "B",
            "question": {
                "stem": "A dozen?",
                "choices": [{"label": "B", "text": "12"}, {"label": "A", "text": "6"}],
            },
        }
    ]
    * 2,
    "tablebench": [
        {
            "id": "t1",
            "qtype": "NumericalReasoning",
            "qsubtype": "Aggregation",
            "table": {"columns": ["shop", "units"], "data": [["a", "5"], ["b", "7"]]},
            "question": "How many units?",
            "answer": "12",
        }
    ]
    * 2,
    "ds1000": [
        {
            "prompt": "Problem:\nAdd them.\n\nA:\n<code>\nxs = [5, 7]\n</code>\n"
            "result = ... # put solution in this variable\nBEGIN SOLUTION\n<code>\n",
            "code_context": "def test_execution(solution):\n    scope = {'xs': [1, 2]}\n"
            "    exec(solution, scope)\n    assert scope['result'] == 3",
            "metadata": {
                "problem_id": 0,
                "library": "Numpy",
                "perturbation_type": "Origin",
                "perturbation_origin_id": 1,
            },
        }
    ],
}
TEXTS = {
    **{name: "".join(json.dumps(line) + "\n" for line in lines) for name, lines in LINES.items()},
    "strategyqa": json.dumps(
        [{"qid": "s1", "question": "Is 12 even?", "answer": True, "facts": ["SECRET"]}] * 2
    ),
    "date": json.dumps(
        {"examples": [{"input": "Which day?\nOptions:\n(A) 11\n(B) 12", "target": "(B)"}] * 2}
    ),
    "game24": "Rank,Puzzles\n801,1 3 9 12\n901,2 3 5 6\n",
}


def write_sample(folder, name):
    (folder / f"{name}.data").write_text(TEXTS[name])
    return folder / f"{name}.data"


def right_answer(messages, sample):
    asked = messages[0]["content"]
    return "yes" if "and yes or no" in asked else "(5 - 3) * 2 * 6" if "each number once" in asked else "12"
