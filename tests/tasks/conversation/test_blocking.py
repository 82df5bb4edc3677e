import _thread

import anyio
import pytest

from abs_tasks.conversation.blocking import run_blocking


@pytest.mark.timeout(30)
def test_an_interrupt_that_wakes_no_wait_still_cancels_and_cleans_up():
    """`interrupt_main` only sets Python's flag, which is all that Ctrl-C does to a wait on Windows."""
    happened = []

    async def work():
        try:
            await anyio.sleep(0.2)
            _thread.interrupt_main()
            await anyio.sleep(10)
            happened.append("ran on")
        finally:
            happened.append("cleaned up")

    with pytest.raises(KeyboardInterrupt):
        run_blocking(work)
    assert happened == ["cleaned up"]
