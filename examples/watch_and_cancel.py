"""Follow a search's events, and cancel it if it needs more than two rounds."""

from pathlib import Path

import anyio

from abs_agent import Agent, Result
from abs_agent.events import RoundEnded, RoundStarted
from abs_tasks import TableQuestion


async def main():
    task = TableQuestion(Path(__file__).with_name("sales.csv"), "What is the total revenue from kettles?")
    async with Agent().stream(task) as events:
        async for event in events:
            match event:
                case RoundStarted(round=3):
                    print("Giving up.")
                    break  # Leaving the block cancels the calls under way and ends the kernel.
                case RoundEnded():
                    print(f"Round {event.round}: uncertainty {event.uncertainty:.2f}, width {event.width}")
                case Result():
                    print(event.status, event.answer)


anyio.run(main)
