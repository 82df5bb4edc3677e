"""The loop of `abs-agent chat`: each line is a question, or a command that begins with a slash."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from abs_agent.errors import InputError, ProviderError
from abs_agent.files import check_outputs, write_file
from abs_agent.result import Result
from abs_agent.trace.page import trace_page
from abs_sandbox import SandboxError
from abs_tasks.conversation.conversation import Conversation
from abs_tasks.conversation.outputs import Outputs
from abs_tasks.frontends.cli.progress import showing_progress
from abs_tasks.frontends.cli.search import keeping_chart, report
from abs_tasks.text.escaping import inert

HELP = """\
/save PATH      save the last answer as .csv, .xlsx or .parquet, or its chart as .png or .svg
/script PATH    write a script that gives it again with no model
/notebook PATH  write the same as a notebook
/trace PATH     save its search, as a page if the name ends in .html
/new            forget the earlier questions
/quit           end, as does Ctrl-D. Ctrl-C gives up a question"""


class Dialogue:
    def __init__(self, conversation: Conversation, *, as_json: bool) -> None:
        self._conversation, self._as_json = conversation, as_json
        self._last: Result | None = None
        self._is_live = sys.stdin.isatty()

    def run(self) -> int:
        """At a terminal a failure costs one question. From a pipe it ends the run, as later lines need it."""
        _say(f"{self._conversation.tables!r}\nAsk a question, or type /help.")
        code = 0
        for line in self._lines():
            try:
                if line.startswith("/"):
                    self._command(*line.partition(" ")[::2])
                else:
                    code = max(code, self._ask(line))
            except (InputError, ProviderError, SandboxError, KeyboardInterrupt) as error:
                if not self._is_live:
                    raise
                _say(str(error) or "Interrupted.")
        return 0 if self._is_live else code

    def _lines(self) -> Iterator[str]:
        while True:
            try:
                line = input("\n> " if self._is_live and sys.stdout.isatty() else "").strip().lstrip("\ufeff")
            except EOFError:
                return
            if line in ("/quit", "/exit", "quit", "exit"):
                return
            if line:
                yield line

    def _ask(self, question: str) -> int:
        tables = self._conversation.tables
        with showing_progress() as listener:
            result = self._last = self._conversation.ask(question, on_event=listener)
        result = keeping_chart(Outputs(), result).write(result, tables)
        # The reading notes stand at the top, and come again only where they put an answer in doubt.
        told = {
            decision.text for decision in tables.decisions if not decision.ambiguous and not self._as_json
        }
        return report(
            replace(result, notes=tuple(n for n in result.notes if n not in told)), as_json=self._as_json
        )

    def _command(self, name: str, argument: str) -> None:
        if name == "/help":
            _say(HELP)
        elif name == "/new":
            self._conversation.close()
            _say("The earlier questions are forgotten.")
        elif name not in ("/save", "/script", "/notebook", "/trace"):
            raise InputError(f"There is no command {name}. Type /help for the commands.")
        elif self._last is None or not argument.strip():
            raise InputError(f"Ask a question first, then type {name} and the name of a file.")
        else:
            _say("\n".join(self._keep(name, Path(argument.strip(" \"'")).expanduser(), self._last)))

    def _keep(self, name: str, path: Path, result: Result) -> tuple[str, ...]:
        tables = self._conversation.tables
        if name == "/trace":
            check_outputs([path], tables.origin.files)
            write_file(
                path, trace_page(result.trace) if path.suffix == ".html" else result.trace.model_dump_json()
            )
            return (f"Saved {path}.",)
        script, notebook = (path if name == wanted else None for wanted in ("/script", "/notebook"))
        outputs = Outputs.checked(tables, [path] if name == "/save" else [], script, notebook, None)
        return outputs.write(result, tables).notes[len(result.notes) :]


def _say(text: str) -> None:
    print(inert(text), file=sys.stderr)
