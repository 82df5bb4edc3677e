"""Judge steps with a plain function, where you know something that the answer must satisfy."""

from pathlib import Path

from abs_agent import Verdict
from abs_tasks import ask


def is_a_percentage(node):
    answer = node.step.observation.answer
    if answer is None or (isinstance(answer.value, float) and 1 < answer.value <= 100):
        return True
    return Verdict(0.0, feedback="Give a percentage from 0 to 100, not a fraction.")


sales = Path(__file__).with_name("sales.csv")
result = ask(sales, "What share of the orders came from the North?", verifier=is_a_percentage)
print(result.status, result.answer)
