"""`abs-agent view`: a search's trace as a page."""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from abs_agent.files import check_outputs, write_file
from abs_tasks.text.escaping import inert


def view(trace: Annotated[Path, Parameter(name="TRACE")], /, *, html: Path | None = None) -> int:
    """Turn a search's trace into one page that works offline, and print its path. Calls no model.

    Parameters
    ----------
    trace
        A file that --trace saved, or one from a run's traces folder.
    html
        Write the page here. Without it, the page is written beside the trace and opened in your browser.
    """
    from abs_agent.trace.excerpt import load_excerpt
    from abs_agent.trace.page import trace_page

    loaded = load_excerpt(trace)
    page = html or trace.with_name(f"{trace.name.removesuffix('.json')}.html")
    check_outputs([page], inputs=[trace])
    write_file(page, trace_page(loaded))
    print(inert(str(page)))
    if html is None and sys.stdout.isatty():
        webbrowser.open(page.resolve().as_uri())
    return 0
