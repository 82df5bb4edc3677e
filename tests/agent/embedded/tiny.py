"""Tiny random models in the makers' format."""

import json

import gguf
import numpy as np
import safetensors.numpy

TEMPLATE = (
    '{%- set today = strftime_now("%d %B %Y") -%}{{- "Today Date: " ~ today ~ "\\n" -}}'
    "{% for message in messages %}{{ message.content }}<|im_end|>{% endfor %}"
)


def config(**changes):
    return {
        "model_type": "llama",
        "num_hidden_layers": 4,
        "hidden_size": 128,
        "intermediate_size": 4096,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 512,
        "vocab_size": 288,
        "rms_norm_eps": 1e-5,
        "rope_theta": 100.0,
        "tie_word_embeddings": True,
    } | changes


def weights(config):
    random = np.random.default_rng(0)
    width, inner = config["hidden_size"], config["intermediate_size"]
    keys = width // config["num_attention_heads"] * config["num_key_value_heads"]
    shapes = {"model.embed_tokens": (config["vocab_size"], width), "model.norm": (width,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = (config["vocab_size"], width)
    layer = {
        "input_layernorm": (width,),
        "post_attention_layernorm": (width,),
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (keys, width),
        "self_attn.v_proj": (keys, width),
        "self_attn.o_proj": (width, width),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    for number in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{number}.{name}": shape for name, shape in layer.items()}
    return {
        f"{name}.weight": random.normal(len(shape) == 1, shape[-1] ** -0.5, shape).astype(np.float16)
        for name, shape in shapes.items()
    }


def tokenizer():
    letters = [*gguf.vocab.bytes_to_unicode().values(), "ab"]
    return {
        "model": {
            "type": "BPE",
            "vocab": {text: id for id, text in enumerate(letters)},
            "merges": [["a", "b"]],
        },
        "added_tokens": [{"id": 257, "content": "<|im_end|>", "special": True}],
        "pre_tokenizer": {"type": "ByteLevel"},
    }


def repository(config):
    """File names and their bytes, with the weights in two shards."""
    tensors = list(weights(config).items())
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer()).encode(),
        "tokenizer_config.json": json.dumps({"eos_token": "<|im_end|>", "chat_template": TEMPLATE}).encode(),
        "model-00001-of-00002.safetensors": safetensors.numpy.save(dict(tensors[::2])),
        "model-00002-of-00002.safetensors": safetensors.numpy.save(dict(tensors[1::2])),
    }
