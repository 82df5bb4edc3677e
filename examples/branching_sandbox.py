"""Use the sandbox by itself: every run is a new branch, and its parent stays as it was."""

import anyio

from abs_sandbox import Sandbox


async def main():
    async with Sandbox() as root:
        parent = await root.run("numbers = [1, 2, 3]")
        child = await parent.run("numbers.append(4)\nnumbers")
        sibling = await parent.run("numbers")
        print(child.outcome.value, sibling.outcome.value)


anyio.run(main)
