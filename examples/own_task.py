"""Put a problem of your own through the search: reach 29 from 3 by doubling or adding one."""

import anyio

from abs_agent import Agent, Answer, Observation, Task


class Reach(Task[int]):
    statement = "Start from 3 and reach 29. A step is one word: `double` or `increment`."
    max_steps = 8

    async def first_state(self):
        return 3

    async def apply(self, state, step):
        moves = {"double": state * 2, "increment": state + 1}
        number = moves.get(step.strip("`. ").lower())
        if number is None or number > 29:
            return state, Observation(error="Write `double` or `increment`, and do not pass 29.")
        answer = Answer(number) if number == 29 else None
        return number, Observation(f"Now at {number}.", answer=answer, key=number)


result = anyio.run(Agent().solve, Reach())
print(result.status, result.code.split())
