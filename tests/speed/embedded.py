"""Our server settings against llama.cpp's alternatives: python -m tests.speed.embedded [MODEL]"""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import anyio
import psutil

from abs_agent.models.embedded import DEFAULT_MODEL, EmbeddedModel
from abs_agent.models.embedded.cores import thread_count
from abs_agent.models.embedded.store import Shelf

VARIANTS = {"ours": ("passive", {}), "spinning threads, mapped file": ("active", {"load_mode": 1})}
ROWS = "\n".join(f"{number},north,{number * 37 % 101}" for number in range(12))
PROMPT = f"id,region,units\n{ROWS}\nDescribe this table at length."


def measure(path, changes):
    import xllamacpp

    from abs_agent.models.embedded.serve import settings

    params = settings(path, None, thread_count(), "unused")
    for name, value in changes.items():
        setattr(params, name, value)
    began = time.perf_counter()
    server = xllamacpp.Server(params)
    figures = {"seconds to load": time.perf_counter() - began}

    def ask(**fields):
        request = {"messages": [{"role": "user", "content": PROMPT}], "max_tokens": 12, "ignore_eos": True}
        return server.handle_chat_completions(request | fields)["timings"]

    first = ask()
    scored = {"logprobs": True, "top_logprobs": 1}
    return figures | {
        f"tokens/s reading {first['prompt_n']}": first["prompt_per_second"],
        "tokens/s writing": first["predicted_per_second"],
        "tokens/s with log-probabilities": ask(**scored)["predicted_per_second"],
        "tokens/s over four choices": 4 * 12 / seconds(lambda: ask(n=4, **scored)),
        "GB resident": psutil.Process().memory_info().rss / 1e9,
    }


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main():
    name = sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL.removeprefix("local/")
    anyio.run(EmbeddedModel(name).fingerprint)
    ours = None
    for variant, (waiting, changes) in VARIANTS.items():
        os.environ["OMP_WAIT_POLICY"] = waiting
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(measure, str(Shelf.of(name).model), changes).result()
        ours = ours or figures
        print(variant)
        for label, figure in figures.items():
            print(f"  {figure:6.1f} {label} ({figure / ours[label]:.2f} of ours)", flush=True)


if __name__ == "__main__":
    main()
