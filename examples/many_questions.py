"""Ask many questions at once, each under its own budget."""

from pathlib import Path

import anyio

from abs_agent import Agent, Budget
from abs_tasks import TableQuestion, read_tables

sales = read_tables(Path(__file__).with_name("sales.csv"))
regions = ["North", "South", "East", "West"]
questions = [TableQuestion(sales, f"How many units were sold in the {region}?") for region in regions]

agent = Agent(budget=Budget(max_tokens=20_000))
for region, result in zip(regions, anyio.run(agent.solve_all, questions), strict=True):
    print(region, result if isinstance(result, Exception) else result.answer)
