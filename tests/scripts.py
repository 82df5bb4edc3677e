"""Scripts for the stand-in provider, and a task in prose, shared by the tests of searches."""

from abs_agent import Agent, Answer, Observation, Task
from tests.standin.provider import Provider, Say

VERIFIER_LINE = "Is this step correct? Answer yes or no."
WIDE = {"samples": 4, "retry_samples": 12}
"""Settings that show most of the search's rules in one round."""


def py(code):
    return f"```python\n{code}\n```"


def is_verdict(messages):
    return messages[-1]["content"].endswith(VERIFIER_LINE)


def script(steps, judge=lambda shown: 0.9):
    """`steps` is a list that samples cycle through, or a function of the last message that gives one."""

    def reply(messages, sample):
        last = messages[-1]["content"]
        if is_verdict(messages):
            p_yes = judge(last)
            return Say("yes" if p_yes >= 0.5 else "no", p_yes=p_yes)
        choices = steps(last) if callable(steps) else steps
        return choices[sample % len(choices)]

    return reply


def reasoner(answer):
    """Solves any problem in prose in two steps, for any method. `answer` may be a function like a script."""

    def reply(messages, sample):
        last = messages[-1]["content"]
        if is_verdict(messages):
            return Say("yes", p_yes=0.9 - 0.01 * (len(last) % 30))
        if "Rate this" in last:
            return "It is sound: sure"
        ending = f"So it is.\nAnswer: {answer(messages, sample) if callable(answer) else answer}"
        if "different options" in last:
            return "Option 1: Think." if "step 1" in last else f"Option 1: {ending.replace(chr(10), ' ')}"
        return f"Step 2: {ending}" if "Continue" in last else f"Step 1: Think {sample % 2}.\nStep 2: {ending}"

    return reply


def sent(provider, *, verdicts):
    """The last message of each request for verdicts, or for steps."""
    bodies = [body["messages"] for body in provider.requests]
    return [messages[-1]["content"] for messages in bodies if is_verdict(messages) == verdicts]


def agent_for(provider, **options):
    return Agent(
        provider.model, api_base=provider.api_base, **{"cache": False, "profile": "small", **options}
    )


async def solve(steps, judge=lambda shown: 0.9, *, task=None, logprobs=True, latency=0.0, **options):
    """The result of one scripted search, and the provider that holds its requests."""
    with Provider(script(steps, judge), logprobs=logprobs, latency=latency) as provider:
        return await agent_for(provider, **options).solve(task or Riddle()), provider


class Riddle(Task):
    """A step "answer X" proposes X, "fail" fails, and any other is added to the state."""

    statement = "Solve the riddle."
    max_steps = 3

    def __init__(self):
        self.applied, self.released = [], []

    async def first_state(self):
        return ()

    async def apply(self, state, step):
        self.applied.append((state, step))
        words = step.split()
        if words[0] == "answer":
            return (*state, step), Observation(answer=Answer(words[1]))
        return (*state, step), Observation(error="It broke." if words[0] == "fail" else None)

    async def release(self, state):
        self.released.append(state)
