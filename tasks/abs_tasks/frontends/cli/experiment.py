"""`abs-agent experiment`: run every setting of an experiment file, and report on them."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_tasks.frontends.cli.flags import CommonFlags, parse_settings
from abs_tasks.frontends.cli.run_flags import RunFlags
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
    from abs_tasks.frontends.cli.experiment_runs import estimate_text, run_all
    from abs_tasks.frontends.cli.run_command import RunCommand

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
    text = inert(f"{plan.title}\n{estimate_text(commands)}")
    print(text, file=sys.stdout if estimate else sys.stderr, flush=True)
    return 0 if estimate or out is None else run_all(commands, run or RunFlags(), file, out)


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
