"""Short ways to write requests and scripts."""

from abs_agent import Task
from abs_agent.models import Message, Request, open_model
from abs_agent.task import Answer, Observation
from tests.standin.provider import Say


def ask(text="Step?", **settings):
    return Request((Message("user", text),), **settings)


def numbered(messages, sample):
    return f"sample {sample}"


def model_on(server, name=None, **options):
    return open_model(name or server.model, api_base=server.api_base, **options)


def tokens(usage):
    return usage.input_tokens + usage.output_tokens


def tokens_served(server):
    return sum(usage["prompt_tokens"] + usage["completion_tokens"] for usage in server.answered)


class Sum(Task):
    """A prose problem, which `sum_script` solves in two steps."""

    max_step_tokens = 64

    def __init__(self, number):
        self.statement = f"What is {number} + 1?"

    async def apply(self, state, step):
        answer = Answer(int(step.removeprefix("Answer:"))) if step.startswith("Answer:") else None
        return state, Observation(answer=answer)


def sum_script(messages, sample):
    """Of four samples one is wrong, and the verifier knows which."""
    prompt = messages[-1]["content"]
    number = int(prompt.partition("What is ")[2].split()[0])
    if "Is this step correct?" in prompt:
        wrong = f"Answer: {number + 7}" in prompt
        return Say("no", p_yes=0.05) if wrong else Say("yes", p_yes=0.95)
    if "Count on" not in prompt:
        return Say(f"Count on from {number}, by way {sample % 2}.", logprob=-0.1 - sample % 2 / 100)
    return Say(f"Answer: {number + (7 if sample % 4 == 3 else 1)}", logprob=-0.1 - sample % 4 / 100)
