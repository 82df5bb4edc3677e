"""Safetensors to a quantised GGUF file, a block of rows at a time and without torch."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray
from safetensors import safe_open

from abs_agent.errors import InputError
from abs_agent.models.embedded.architecture import Architecture
from abs_agent.models.embedded.vocabulary import Vocabulary

# Smaller models have no redundancy to lose at four bits, and are quick and light at eight.
_FOUR_BITS_FROM = 1_000_000_000
# Quantising makes a dozen temporary copies; at this size they stay in the processor's cache.
_BLOCK_WEIGHTS = 1 << 17
_EMBEDDINGS = ("token_embd.weight", "output.weight")


@dataclass(frozen=True, slots=True)
class _Tensor:
    file: Path
    """The safetensors file that holds it."""
    key: str
    """Its name there."""
    name: str
    """Its name in GGUF."""
    shape: tuple[int, ...]
    """Rows first."""
    precision: Precision
    """How it is stored."""

    @property
    def size(self) -> int:
        return _size(math.prod(self.shape), self.precision)


def layer_precision(architecture: Architecture) -> Precision:
    weights = architecture.layer_weights + architecture.embedding_weights
    return Precision.Q4_0 if weights >= _FOUR_BITS_FROM else Precision.Q8_0


def converted_size(architecture: Architecture) -> int:
    """About how many bytes `convert` will write."""
    vocabulary = 64 * architecture.tokens
    layers = _size(architecture.layer_weights, layer_precision(architecture))
    return vocabulary + layers + _size(architecture.embedding_weights, Precision.Q8_0)


def convert(
    files: Sequence[Path],
    architecture: Architecture,
    vocabulary: Vocabulary,
    target: Path,
    progress: Callable[[int, int], None],
) -> None:
    # Sorted, so that the file's hash does not depend on how the weights were sharded.
    tensors = sorted((one for file in files for one in _list(file, architecture)), key=lambda one: one.name)
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture.family])
    architecture.write_to(writer)
    vocabulary.write_to(writer)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{layer_precision(architecture).name}"])
    for tensor in tensors:
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), tensor.size, tensor.precision)
    if (divisors := architecture.rope_divisors) is not None:
        writer.add_tensor_info("rope_freqs.weight", divisors.shape, divisors.dtype, divisors.nbytes)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done, total = 0, sum(tensor.size for tensor in tensors)
        for tensor in tensors:
            writer.write_tensor_data(np.concatenate(list(_blocks(tensor, architecture))))
            done += tensor.size
            progress(done, total)
        if divisors is not None:
            writer.write_tensor_data(divisors)
    finally:
        writer.close()


def _size(weights: int, precision: Precision) -> int:
    block_weights, block_bytes = gguf.GGML_QUANT_SIZES[precision]
    return weights // block_weights * block_bytes


def _list(file: Path, architecture: Architecture) -> Iterator[_Tensor]:
    names = gguf.get_tensor_name_map(architecture.family, architecture.layers)
    with safe_open(file, framework="numpy") as weights:
        for key in weights.keys():  # noqa: SIM118 (not a dict)
            if key.endswith("rotary_emb.inv_freq"):
                continue
            name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            if name is None:
                raise InputError(
                    f"The weights hold {key!r}, which cannot be converted. Use a GGUF of this model."
                )
            shape = tuple(weights.get_slice(key).get_shape())
            if len(shape) == 1:
                precision = Precision.F32
            elif shape[-1] % gguf.GGML_QUANT_SIZES[Precision.Q8_0][0]:
                precision = Precision.F16
            else:
                precision = Precision.Q8_0 if name in _EMBEDDINGS else layer_precision(architecture)
            yield _Tensor(file, key, name, shape, precision)


def _blocks(tensor: _Tensor, architecture: Architecture) -> Iterator[NDArray[np.generic]]:
    rotated = ".attn_q." in tensor.name or ".attn_k." in tensor.name
    head = architecture.head_width
    # Whole heads, so that a block can be permuted by itself.
    step = head * max(1, _BLOCK_WEIGHTS // (head * math.prod(tensor.shape[1:])))
    # Opened for each tensor: the pages of a mapped file count as our memory until it is closed.
    with safe_open(tensor.file, framework="numpy") as weights:
        source = weights.get_slice(tensor.key)
        if source.get_dtype() == "BF16":
            import ml_dtypes  # noqa: F401 (slow to import; teaches numpy the type that safetensors asks for)
        for start in range(0, tensor.shape[0], step):
            rows = source[start : min(start + step, tensor.shape[0])].astype(np.float32)
            if rotated:
                # The hub's layout pairs row i of a head with row i + half; llama.cpp pairs neighbours.
                rows = rows.reshape(-1, 2, head // 2, *rows.shape[1:]).swapaxes(1, 2).reshape(rows.shape)
            yield gguf.quantize(rows, tensor.precision)
