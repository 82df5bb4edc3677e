"""`abs-agent experiment`: run every setting of an experiment file, and report on them."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_agent.files import check_outputs
from abs_tasks.frontends.cli.flags import CommonFlags, parse_settings
from abs_tasks.frontends.cli.report import publish
from abs_tasks.frontends.cli.run_command import RunCommand, RunFlags, report_stop
from abs_tasks.text.escaping import inert


def experiment(
    file: Annotated[Path, Parameter(name="FILE")],
    /,
    *,
    out: Path | None = None,
    estimate: bool = False,
    data: tuple[str, ...] = (),
    split: Literal["dev", "test", "all"] | None = None,
    limit: int | None = None,
    models: tuple[str, ...] = (),
    set: tuple[str, ...] = (),
    run: RunFlags | None = None,
    flags: CommonFlags | None = None,
) -> int:
    """Run every setting of an experiment file, and report on them. Run it again to resume.

    Parameters
    ----------
    file
        An experiment, such as examples/experiments/table2-dates.toml.
    out
        The folder for its runs and its report.
    estimate
        Only list the runs and estimate their calls. Calls no model.
    data
        BENCHMARK=PATH for a benchmark's file, which is otherwise downloaded. May be repeated.
    split
        In place of the file's.
    limit
        Questions from each benchmark, in place of the file's number.
    models
        Run everything on this model too. May be repeated. With --model, replaces the file's models.
    set
        NAME=VALUE for every method that has this setting. May be repeated.
    """
    from abs_tasks.benchmarks import find_benchmark
    from abs_tasks.evaluation.experiment import Experiment, folder_name
    from abs_tasks.evaluation.sampling import Sample
    from abs_tasks.frontends.cli.confinement import warn_if_unconfined

    if out is None and not estimate:
        raise InputError("Name a folder for the runs with --out DIR, or pass --estimate.")
    flags, plan = flags or CommonFlags(), Experiment.load(file)
    variants = plan.variants([*filter(None, [flags.model]), *models], parse_settings(set))
    paths = _data_paths(data, plan.benchmarks)
    commands = []
    for name in plan.benchmarks:
        own = file.parent / name
        benchmark, path = find_benchmark(str(own) if own.is_file() else name, paths.get(name), plan.switches)
        chosen = split or plan.split or benchmark.default_split
        size = plan.limit if limit is None else limit
        commands += [
            RunCommand(
                benchmark=benchmark,
                data=path,
                sample=Sample(split=chosen, only=plan.only, limit=size, seed=flags.seed),
                flags=replace(flags, model=variant.model),
                method=variant.method,
                settings=variant.settings,
                out=(out or Path()) / folder_name(Path(name).stem) / variant.name,
            )
            for variant in variants
        ]
    print(
        inert(f"{plan.title}\n{_estimate(commands)}"), file=sys.stdout if estimate else sys.stderr, flush=True
    )
    if estimate or out is None:
        return 0
    reports = [out / f"report.{kind}" for kind in ("html", "csv", "md")]
    check_outputs(reports, [file, *_inputs(commands)])
    warn_if_unconfined(flags.sandbox())
    run = run or RunFlags()
    for command, row in _turns(commands, run):
        print(inert(f"\n{_name(command)}"), file=sys.stderr)
        others = [other.out for other in commands if other is not command]
        summary, stop = command.execute(run, others, row=row)
        # A row that failed by itself is asked again in its run's last turn.
        if stop and (row is None or stop.cause != "failure"):
            return report_stop(stop, summary.pending)
    return _report(commands, *reports)


def _turns(commands: Sequence[RunCommand], run: RunFlags) -> Iterator[tuple[RunCommand, int | None]]:
    """An embedded model takes each question in every run before the next, while it holds that prompt."""
    from abs_tasks.evaluation.store import finished_in

    embedded = [] if run.cluster or run.concurrency else [each for each in commands if each.is_embedded]
    for data, model in dict.fromkeys((each.data, each.flags.model) for each in embedded):
        alike = [each for each in embedded if (each.data, each.flags.model) == (data, model)]
        done = {each.out: finished_in(each.out) for each in alike}
        for row in alike[0].sample.draw(alike[0].benchmark.load(data)):
            yield from ((each, row.index) for each in alike if row.index not in done[each.out])
    yield from ((each, None) for each in commands)


def _inputs(commands: Sequence[RunCommand]) -> Iterator[Path]:
    from abs_tasks.evaluation.evaluate import input_files

    for data, benchmark in {each.data: each.benchmark for each in commands}.items():
        yield from input_files(benchmark, data, benchmark.load(data))


def _data_paths(given: Sequence[str], benchmarks: Sequence[str]) -> dict[str, Path]:
    paths = {}
    for text in given:
        name, equals, path = text.partition("=")
        if not (equals and name in benchmarks):
            if len(benchmarks) > 1:
                raise InputError(
                    f"--data takes BENCHMARK=PATH, for one of {', '.join(benchmarks)}, not {text!r}."
                )
            name, path = benchmarks[0], text
        paths[name] = Path(path).expanduser()
    return paths


def _estimate(commands: Sequence[RunCommand]) -> str:
    from abs_agent import make_method
    from abs_tasks.evaluation.store import finished_in

    drawn = {each.data: each for each in commands}
    rows = {data: each.sample.draw(each.benchmark.load(data)) for data, each in drawn.items()}
    lines, least, most = [], 0, 0
    for command in commands:
        done = finished_in(command.out)
        left = sum(row.index not in done for row in rows[command.data])
        steps = 1 if command.benchmark.code_steps else command.benchmark.typical_steps
        easy, hard = make_method(command.method, command.settings).expected_calls(steps)
        lines.append(f"  {_name(command)}: {left:,} to ask, {easy * left:,} to {hard * left:,} calls")
        least, most = least + easy * left, most + hard * left
    caveat = "A provider that gives one sample a call needs more, and the response cache may answer some."
    return "\n".join([*lines, f"In all, about {least:,} to {most:,} calls. {caveat}"])


def _report(commands: Sequence[RunCommand], html: Path, csv: Path, markdown: Path) -> int:
    from abs_tasks.evaluation.report.comparison import compare
    from abs_tasks.evaluation.store import read_run

    folders = dict.fromkeys(command.out.parent for command in commands)
    runs = [[read_run(each.out) for each in commands if each.out.parent == folder] for folder in folders]
    publish([compare(group) for group in runs], html, csv, markdown)
    print(inert(f"The report with its plots is {html}."), file=sys.stderr)
    return 0


def _name(command: RunCommand) -> str:
    return f"{command.out.parent.name}/{command.out.name}"
