"""`abs-agent chat`: one question after another about tables."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_tasks.frontends.cli.flags import SearchFlags
from abs_tasks.frontends.cli.reading_flags import ReadingFlags


def chat(
    *files: Annotated[str, Parameter(name="FILE...")],
    notes: Path | None = None,
    private: bool = False,
    json: bool = False,
    search: SearchFlags | None = None,
    reading: ReadingFlags | None = None,
) -> int:
    """Ask one question after another about tables, a line each. Type /help for the commands.

    Parameters
    ----------
    files
        One or more files.
    notes
        A text file of your own definitions, such as "revenue means net of refunds".
    private
        Send the model only the names and types of columns, and no cell's value.
    json
        Print each result as one line of JSON.
    """
    if not files:
        raise InputError("Give one or more files: abs-agent chat sales.csv")
    search = search or SearchFlags()
    agent, sandbox = search.agent(), search.sandbox()
    agent.start()

    from abs_tasks.conversation.conversation import Conversation
    from abs_tasks.frontends.cli.chat_loop import ChatLoop

    options = (reading or ReadingFlags()).options()
    conversation = Conversation(files, agent, reading=options, notes=notes, private=private, sandbox=sandbox)
    return ChatLoop(conversation, as_json=json).run()
