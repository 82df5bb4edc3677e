"""Running one candidate, and working out what it produced."""

import hashlib
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from abs_sandbox import Branch, Outcome
from abs_tasks.coding import syntax
from abs_tasks.coding.candidate import Candidate
from abs_tasks.coding.result import CodeResult, Failure, Variable, read_report
from abs_tasks.execution import probe
from abs_tasks.execution.kernel_source import loading_code
from abs_tasks.text.shortening import shorten

# Seeded, so that candidates which draw the same random numbers agree, and prompts repeat from run to run.
PREPARATION = f"""\
{loading_code("_abs", probe)}
_abs["builtin"] = set(globals()) - {{"tables"}}
__import__("random").seed(0)
if __import__("importlib.util").util.find_spec("numpy"):
    __import__("numpy").random.seed(0)
"""
GIVEN_VARIABLES = {"report": "_abs['report'](globals(), [n for n in globals() if n not in _abs['builtin']])"}
_LAST, _REPORT = "_abs_last", "_abs_report"
_CUSTOMARY = ("answer", "result")
_SHOWN = 500


@dataclass(frozen=True, slots=True)
class CandidateRunner:
    """The conditions that every candidate for one request runs under."""

    start: Branch
    given: Mapping[str, Variable]
    outputs: Sequence[str]
    """The variables to fill. With none, the code's own shape says what it produced."""
    check: str
    figures: tuple[bytes, ...] = ()
    """What the setup code draws by itself."""

    async def run(self, candidate: Candidate, program: str) -> CodeResult | Failure:
        touched = syntax.names_set(candidate.solution)
        names = [*self.outputs] or [*touched, _LAST, *filter(None, [syntax.printed_name(program)])]
        if error := syntax.error_in(program):
            return Failure(f"It is not valid Python: {error}")
        likely = _values(self.outputs or [name for name in _CUSTOMARY if name in touched])
        capture = {_REPORT: f"_abs['report'](globals(), {names})", **likely}
        branch = await self.start.run(syntax.keeping_last_value(program, _LAST), capture=capture)
        try:
            if not branch.outcome.ok:
                return Failure(f"It failed:\n{failure_text(branch.outcome)}")
            if _REPORT not in branch.outcome.captured:
                return Failure("Its result could not be read. Produce a plain value, table or array.")
            result = await self._result(candidate, branch, read_report(branch.outcome.captured[_REPORT]))
            return await self._checked(result, branch) if self.check else result
        finally:
            await branch.close()

    async def _result(
        self, candidate: Candidate, branch: Branch, found: Mapping[str, Variable]
    ) -> CodeResult | Failure:
        outcome = branch.outcome
        changed = {
            name: new
            for name, new in found.items()
            if name not in self.given or self.given[name].exact != new.exact
        }
        figures = () if outcome.figures == self.figures else outcome.figures
        effects = _effects(figures, outcome.files)
        if self.outputs:
            if unset := [name for name in self.outputs if name not in found or found[name].kind == "nothing"]:
                return Failure(f"It left no value in `{unset[0]}`.")
            if not changed and not figures:
                return Failure(f"It left `{self.outputs[0]}` unchanged. The result belongs in that variable.")
            chosen = list(self.outputs)
        else:
            chosen = self._evident_outputs(candidate.solution, found, changed, outcome)

        printed = outcome.stdout.strip("\n").rstrip()
        shown = CodeResult(candidate, printed, None, "", printed=printed, figures=figures)
        if chosen:
            variables = {name: found[name] for name in chosen}
            previews = [
                v.preview if name == _LAST else f"{name} = {_preview_of(v)}" for name, v in variables.items()
            ]
            return replace(
                shown,
                value=await _fetch(branch, chosen),
                behaviour=(tuple(v.fingerprint for v in variables.values()), effects),
                text="\n".join([*previews, *_effect_lines(figures, outcome.files)]),
                variables=variables,
            )
        if lines := [*filter(None, [shorten(printed, _SHOWN)]), *_effect_lines(figures, outcome.files)]:
            text = "\n".join(lines)
            return replace(shown, value=printed or text, behaviour=(printed, effects), text=text)
        if defined := {name: new.fingerprint for name, new in changed.items() if new.kind == "definition"}:
            text = f"Defined {', '.join(defined)}."
            return replace(shown, value=text, behaviour=tuple(defined.items()), text=text, untried=True)
        return Failure("It did nothing: it set, printed, drew and wrote nothing new.")

    def _evident_outputs(
        self, solution: str, found: Mapping[str, Variable], changed: Mapping[str, Variable], outcome: Outcome
    ) -> list[str]:
        values = [name for name, variable in found.items() if variable.is_value]
        if customary := [name for name in _CUSTOMARY if name in values]:
            return customary[:1]
        if outcome.figures:
            # Drawing calls return limits and handles, which nobody asked for.
            return []
        checked = syntax.names_in(self.check)
        made = [name for name in values if name in changed and name != _LAST]
        if wanted := sorted(checked.intersection(made)):
            return wanted
        if (printed := syntax.printed_name(solution)) in values:
            return [str(printed)]
        if outcome.files:
            return []
        if _LAST in values:
            return [_LAST]
        return [] if outcome.stdout.strip() else made[-1:]

    async def _checked(self, result: CodeResult | Failure, branch: Branch) -> CodeResult | Failure:
        if isinstance(result, Failure):
            return result
        after = await branch.run(self.check)
        await after.close()
        if not after.outcome.ok:
            gave = "" if result.untried else f"\nIt gave:\n{result.text}"
            return Failure(f"It failed a check:\n{failure_text(after.outcome)}{gave}")
        tested = syntax.names_in(self.check)
        if tested & syntax.functions(result.candidate.solution):
            # The checks are then the only inputs that all candidates share, and each has met them.
            return replace(result, behaviour=("passed", after.outcome.stdout), untried=False, tested=True)
        return result


def failure_text(outcome: Outcome) -> str:
    """The failing lines and the error. Line numbers would point into code that the repair never sees."""
    text = re.sub(r"^Line \d+: ", "", outcome.error or "", flags=re.MULTILINE)
    return shorten(text.replace(f"{_LAST} = ", ""), _SHOWN)


async def _fetch(branch: Branch, names: Sequence[str]) -> object:
    captured = branch.outcome.captured
    if not captured.keys() >= set(names):
        # Not all values are sent at once, since a candidate may leave many large ones.
        fetched = await branch.run("", capture=_values(names))
        await fetched.close()
        captured = fetched.outcome.captured
    return captured.get(names[0]) if len(names) == 1 else {name: captured.get(name) for name in names}


def _values(names: Sequence[str]) -> dict[str, str]:
    return {name: f"_abs['plain']({name})" for name in names}


def _effects(figures: Sequence[bytes], files: Mapping[str, bytes]) -> Hashable:
    # A figure that is also saved is one effect, whatever its file is called.
    kept = [data for name, data in files.items() if not (figures and name.endswith((".png", ".svg", ".pdf")))]
    return tuple(hashlib.sha256(data).digest() for data in (*figures, *sorted(kept)))


def _effect_lines(figures: Sequence[bytes], files: Mapping[str, bytes]) -> list[str]:
    drew = [f"Drew {len(figures)} figure{'s' * (len(figures) > 1)}."] if figures else []
    return [*drew, *([shorten(f"Wrote {', '.join(sorted(files))}.", _SHOWN)] if files else [])]


def _preview_of(variable: Variable) -> str:
    return f"\n{variable.preview}" if "\n" in variable.preview else variable.preview
