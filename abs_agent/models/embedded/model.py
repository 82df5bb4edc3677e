"""The embedded model as its callers see it."""

import os
from dataclasses import dataclass, field
from typing import Any

from abs_agent.models.embedded import process
from abs_agent.models.embedded.cores import gpu_layer_count, thread_count
from abs_agent.models.embedded.store import ModelFile, ModelFolder

DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM3-3B"


@dataclass(frozen=True, slots=True)
class Server:
    api_base: str
    """The OpenAI-compatible address on loopback, ending in /v1."""
    api_key: str = field(repr=False)
    """Random, and new with every start."""
    slots: int
    """How many replies are written at once; also the largest `n` of one request."""
    extra_body: dict[str, Any]
    """Fields to send with every request."""


@dataclass(frozen=True, slots=True)
class EmbeddedModel:
    name: str
    """A hub repository (`owner/name`) or the path of a .gguf file."""

    async def fingerprint(self) -> str:
        """The SHA-256 of the model file, which is fetched and converted if need be."""
        return (await self._file(ModelFolder.of(self.name))).sha256

    async def server(self) -> Server:
        """This process's one server for the model. Ask before each call: a restart changes the address."""
        folder = ModelFolder.of(self.name)
        threads, gpu_layers = thread_count(), gpu_layer_count()
        file = await self._file(folder)
        ready = await process.result_of(
            ("serve", os.fspath(file.path), file.sha256),
            {
                "path": os.fspath(file.path),
                "sha256": file.sha256,
                "chat_template": file.chat_template,
                "threads": threads,
                "gpu_layers": gpu_layers,
                "preambles": os.fspath(folder.path / "preambles"),
            },
            doing=f"start {self.name}",
        )
        return Server(
            api_base=f"{ready['address']}/v1",
            api_key=ready["api_key"],
            slots=ready["slots"],
            extra_body={"chat_template_kwargs": {"enable_thinking": False}},
        )

    async def _file(self, folder: ModelFolder) -> ModelFile:
        while (file := folder.recall()) is None:
            await process.result_of(
                ("prepare", os.fspath(folder.path)),
                {"name": folder.name, "folder": os.fspath(folder.path)},
                doing=f"prepare {self.name}",
            )
        return file
