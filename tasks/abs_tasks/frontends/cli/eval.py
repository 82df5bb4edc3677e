"""`abs-agent eval`: run a benchmark, or the user's own questions."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_agent.files import refuse_inputs
from abs_tasks.frontends.cli.flags import SearchFlags
from abs_tasks.frontends.cli.run_flags import RunFlags
from abs_tasks.text.escaping import inert


def eval(
    benchmark: Annotated[str, Parameter(name="BENCHMARK")],
    /,
    *,
    out: Path,
    data: Path | None = None,
    split: Literal["dev", "test", "all"] | None = None,
    limit: int | None = None,
    skip: int = 0,
    only: tuple[str, ...] = (),
    sample_seed: int | None = None,
    notes: Path | None = None,
    code_steps: bool = False,
    no_move_checks: bool = False,
    json: bool = False,
    run: RunFlags | None = None,
    search: SearchFlags | None = None,
) -> int:
    """Run a benchmark or your own questions, and score the answers. Run it again to resume.

    Parameters
    ----------
    benchmark
        A benchmark's name, such as tablebench or gsm8k, or a JSON Lines file of your own questions.
    out
        The run's folder.
    data
        The benchmark's file, which is otherwise downloaded. For your own questions, the tables' folder.
    split
        Default: test for a benchmark, all for your own questions.
    limit
        Take a sample of this many rows, stratified by type.
    skip
        Pass over the rows that this --limit takes, to get a sample that shares none with it.
    only
        Keep the rows of this group, such as FactChecking or Pandas. May be repeated.
    sample_seed
        Draws the sample. Default: --seed.
    notes
        A text file of your own definitions, for your own questions.
    code_steps
        Solve gsm8k or aqua in Python steps that are run, in place of prose.
    no_move_checks
        In game24, leave the model's moves unchecked, as the paper does.
    json
        Print the summary as one JSON object.
    """
    from abs_tasks.benchmarks import find_benchmark
    from abs_tasks.benchmarks.questions import Questions
    from abs_tasks.evaluation.display import summary_text
    from abs_tasks.evaluation.sampling import Sample
    from abs_tasks.evaluation.store import run_files
    from abs_tasks.frontends.cli.confinement import warn_if_unconfined
    from abs_tasks.frontends.cli.run_command import RunCommand, report_stop
    from abs_tasks.text.user_notes import read_notes

    search = search or SearchFlags()
    # A bad model or setting is named before anything is downloaded.
    search.agent().start()
    switches = {"code_steps": code_steps, "no_move_checks": no_move_checks}
    found, path = find_benchmark(benchmark, data, [name for name, on in switches.items() if on])
    if isinstance(found, Questions):
        found.user_notes = read_notes(notes)
    elif notes:
        raise InputError(f"--notes goes with your own questions, not with {found.name}. Leave it out.")
    refuse_inputs(run_files(out), [notes])
    warn_if_unconfined(search.sandbox())
    sample = Sample(
        split=split or found.default_split,
        only=tuple(sorted(set(only))),
        limit=limit,
        skip=skip,
        seed=search.seed if sample_seed is None else sample_seed,
    )
    command = RunCommand(
        benchmark=found,
        data=path,
        sample=sample,
        flags=search,
        method=search.method,
        settings=search.settings,
        out=out,
    )
    summary, stop = command.execute(run or RunFlags())
    print(summary.model_dump_json() if json else inert(summary_text(summary)))
    return report_stop(stop, summary.pending) if stop else 0
