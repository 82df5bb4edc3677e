"""llama.cpp's server, with our settings. Runs in the worker."""

import secrets
import threading

import xllamacpp

from abs_agent.models.embedded.progress import Reporter

SLOTS = 4
CONTEXT = 9216


def serve(path: str, chat_template: str | None, threads: int, reporter: Reporter) -> None:
    api_key = secrets.token_urlsafe(32)
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [api_key]
    params.ui = False
    params.verbosity = 1
    params.warmup = False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.n_parallel = SLOTS
    params.n_ctx = CONTEXT * SLOTS
    params.cache_idle_slots = False
    params.cache_ram_mib = 1024
    params.default_template_kwargs = {"enable_thinking": "false"}
    if chat_template is not None:
        params.chat_template = chat_template
    server = xllamacpp.Server(params)
    reporter.send(ready={"address": server.listening_address, "api_key": api_key, "slots": SLOTS})
    threading.Event().wait()
