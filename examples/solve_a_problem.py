"""Compare two methods on a problem that has no table."""

from abs_tasks import solve

PROBLEM = "A train leaves at 9:40 and arrives at 11:15. How many minutes does it take?"

for method in ("greedy", "adaptive"):
    result = solve(PROBLEM, kind="number", method=method)
    print(method, result.status, result.answer, f"({result.usage.output_tokens} output tokens)")
