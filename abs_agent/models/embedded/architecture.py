"""A model's config.json, and the same facts in GGUF's terms."""

import json
import math
from dataclasses import dataclass
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

_FAMILIES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}


@dataclass(frozen=True, slots=True)
class Architecture:
    family: gguf.MODEL_ARCH
    """Llama, or SmolLM3, which leaves positions out of every fourth layer."""
    layers: int
    """How many transformer blocks."""
    width: int
    """The length of an embedding."""
    feed_forward: int
    """The width inside a block's feed-forward part."""
    heads: int
    """Query heads."""
    key_heads: int
    """Key and value heads."""
    head_width: int
    """The length of one head's vector."""
    context: int
    """The most tokens it was trained on."""
    tokens: int
    """Rows of the embedding matrix, which may be more than the tokenizer has."""
    tied: bool
    """Whether the embedding matrix is also the output matrix."""
    norm_epsilon: float
    """Added under the root of RMS normalisation."""
    rope_base: float
    """The base of the rotary position frequencies."""
    rope_divisors: NDArray[np.float32] | None
    """What each frequency is divided by in a model with a stretched context."""

    @classmethod
    def parse(cls, config_json: str) -> "Architecture":
        config = json.loads(config_json)
        kind = config.get("model_type")
        if kind not in _FAMILIES:
            raise ValueError(f"its architecture is {kind!r}, and only Llama and SmolLM3 are converted")
        if config.get("quantization_config"):
            raise ValueError("its weights are already quantised")
        # llama.cpp has these two built in, and would run any other model wrongly without a word.
        if config.get("hidden_act", "silu") != "silu" or config.get("no_rope_layer_interval", 4) != 4:
            raise ValueError(f"its layers are not those of a standard {kind} model")
        heads = config["num_attention_heads"]
        head_width = config.get("head_dim") or config["hidden_size"] // heads
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        rope_base = float(rope.get("rope_theta") or config.get("rope_theta") or 10_000)
        return cls(
            family=_FAMILIES[kind],
            layers=config["num_hidden_layers"],
            width=config["hidden_size"],
            feed_forward=config["intermediate_size"],
            heads=heads,
            key_heads=config.get("num_key_value_heads") or heads,
            head_width=head_width,
            context=config["max_position_embeddings"],
            tokens=config["vocab_size"],
            tied=config.get("tie_word_embeddings", kind == "smollm3"),
            norm_epsilon=config["rms_norm_eps"],
            rope_base=rope_base,
            rope_divisors=_rope_divisors(kind, rope, rope_base, head_width),
        )

    @property
    def embedding_weights(self) -> int:
        return self.tokens * self.width * (1 if self.tied else 2)

    @property
    def layer_weights(self) -> int:
        attention = 2 * (self.heads + self.key_heads) * self.head_width
        return self.layers * self.width * (attention + 3 * self.feed_forward)

    def write_to(self, writer: gguf.GGUFWriter) -> None:
        writer.add_block_count(self.layers)
        writer.add_embedding_length(self.width)
        writer.add_feed_forward_length(self.feed_forward)
        writer.add_head_count(self.heads)
        writer.add_head_count_kv(self.key_heads)
        writer.add_key_length(self.head_width)
        writer.add_value_length(self.head_width)
        writer.add_context_length(self.context)
        writer.add_vocab_size(self.tokens)
        writer.add_layer_norm_rms_eps(self.norm_epsilon)
        writer.add_rope_dimension_count(self.head_width)
        writer.add_rope_freq_base(self.rope_base)


def _rope_divisors(
    kind: str, rope: dict[str, Any], base: float, head_width: int
) -> NDArray[np.float32] | None:
    scaling = rope.get("rope_type") or rope.get("type") or "default"
    if scaling == "default":
        return None
    if (kind, scaling) != ("llama", "llama3"):
        raise ValueError(f"its positions are scaled by {scaling!r}")
    # Llama 3 slows the frequencies that turned few times over the original context, and leaves the fast ones.
    frequencies = base ** -(np.arange(0, head_width, 2) / head_width)
    turns = rope["original_max_position_embeddings"] * frequencies / math.tau
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), dtype=np.float32)
