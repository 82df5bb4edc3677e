"""llama.cpp's server, with our settings. Runs in the worker."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import xllamacpp

from abs_agent.models.embedded.preambles import Preambles
from abs_agent.models.embedded.progress import Reporter
from abs_agent.models.embedded.proxy import SerialProxy

SLOTS = 8
# A prompt of 8,192 tokens and 512 for each choice. The slots share one pool, so they hold the prompt once.
CONTEXT = 8192 + SLOTS * 512


def serve(
    path: str,
    sha256: str,
    chat_template: str | None,
    threads: int,
    gpu_layers: int | None,
    preambles: str,
    reporter: Reporter,
) -> None:
    api_key = secrets.token_urlsafe(32)
    params = settings(path, chat_template, threads, api_key, gpu_layers)
    with suppress(OSError):
        Path(preambles).mkdir(exist_ok=True)
        params.slot_save_path = preambles + os.sep
    server = xllamacpp.Server(params)
    kept = Preambles(server.listening_address, api_key, Path(preambles), f"{sha256} {xllamacpp.__version__}")
    with SerialProxy(server.listening_address, api_key, kept.load) as front:
        reporter.send(ready={"address": front.address, "api_key": api_key, "slots": SLOTS})
        front.serve_forever()


def settings(
    path: str, chat_template: str | None, threads: int, api_key: str, gpu_layers: int | None = None
) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [api_key]
    params.ui = False
    params.verbosity = 1  # Errors only.
    params.warmup = False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if gpu_layers is not None:
        params.n_gpu_layers = gpu_layers
        # With no layers there, llama.cpp would still borrow the GPU to read long prompts.
        params.no_op_offload = gpu_layers == 0
    params.n_parallel = SLOTS
    params.n_ctx = CONTEXT
    params.kv_unified = True
    # On a processor, flash attention makes writing after a long prompt much slower.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # The weights are repacked for the processor as they load, so a mapped file would be a second copy.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # Prompts that lost their slot wait here, which matters when several questions take turns.
    params.cache_ram_mib = 1024
    params.default_template_kwargs = {"enable_thinking": "false"}
    # The parser for reasoning and tool calls copies the end of the prompt into the reply, and can hide text.
    params.force_pure_content_parser = True
    if chat_template is not None:
        params.chat_template = chat_template
    return params
