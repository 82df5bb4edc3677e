"""Calls, tokens and list price of a table question under each profile: python -m tests.speed.profiles

The model is a script behind a stand-in for OpenAI, so this shows what the search spends and says nothing of
accuracy. On the easy question every sample is the same right program. On the hard one the script first looks
at the data, then every other program is wrong, and it rejects those when it judges. The stand-in counts four
characters of prompt, or one word of reply, as a token. It neither thinks nor gives a discount for caching.
"""

from itertools import count
from pathlib import Path

import anyio

from abs_agent import Agent
from abs_agent.recommended import RECOMMENDED_MODEL
from abs_tasks import TableQuestion
from tests.scripts import is_verdict, py
from tests.standin.catalogue import CASES
from tests.standin.provider import Say

SALES = Path(__file__).parents[2] / "examples" / "sales.csv"
QUESTIONS = {
    "easy": "Which region sold most units?",
    "hard": "In which month did revenue rise most from the month before?",
}
EASY = "answer = df.groupby('region')['units'].sum().idxmax()"
MONTHLY = "monthly = df.groupby(df['date'].dt.strftime('%Y-%m'))['revenue'].sum()"
LOOK = f"{MONTHLY}\nprint(monthly)"
RIGHT, WRONG = (f"{MONTHLY}\nanswer = monthly.diff().{pick}()" for pick in ("idxmax", "idxmin"))


def scripted():
    programs = count()

    def reply(messages, sample):
        if is_verdict(messages):
            wrong = "idxmin" in messages[-1]["content"]
            return Say("no. It takes the largest fall.", p_yes=0.05) if wrong else Say("yes", p_yes=0.95)
        shown = "\n".join(message["content"] for message in messages)
        if QUESTIONS["hard"] not in shown:
            return py(EASY)
        return py((RIGHT, WRONG)[next(programs) % 2] if "print(monthly)" in shown else LOOK)

    return reply


async def main():
    print(f"| Question | Profile | Calls | Tokens in | Tokens out | Price on {RECOMMENDED_MODEL} | Result |")
    for kind, question in QUESTIONS.items():
        for profile in ("small", "strong"):
            with CASES["openai gpt-6"].server(scripted()) as server:
                reach = {"api_base": server.api_base, "api_key": "none", "cache": False}
                result = await Agent(RECOMMENDED_MODEL, profile=profile, **reach).solve(
                    TableQuestion(SALES, question)
                )
            used = result.usage
            print(
                f"| {kind} | {profile} | {used.calls} | {used.input_tokens:,} | {used.output_tokens} "
                f"| ${used.cost:.5f} | {result.answer}, {result.status} |"
            )


if __name__ == "__main__":
    anyio.run(main)
