"""Llama and SmolLM3 in plain numpy, reading the makers' layout: what a converted model must agree with."""

import numpy as np


def log_probabilities(config, weight, ids):
    """For each position, of every next token. `weight` gives a float32 tensor by its name."""
    heads = config["num_attention_heads"]
    size = config["hidden_size"] // heads
    angles = np.outer(np.arange(len(ids)), frequencies(config, size))
    cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    future = np.triu(np.full((len(ids), len(ids)), -np.inf, np.float32), 1)

    def norm(x, name):
        return (
            x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weight(f"{name}.weight")
        )

    def project(x, name):
        return x @ weight(f"{name}.weight").T

    def split(x):
        x = x.reshape(len(ids), -1, size).swapaxes(0, 1)
        return np.repeat(x, heads // len(x), axis=0)

    def rotate(x):
        a, b = np.split(x, 2, axis=-1)
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)

    x = weight("model.embed_tokens.weight")[ids]
    for number in range(config["num_hidden_layers"]):
        layer = f"model.layers.{number}"
        h = norm(x, f"{layer}.input_layernorm")
        q, k, v = (split(project(h, f"{layer}.self_attn.{part}_proj")) for part in "qkv")
        if config["model_type"] == "llama" or number % 4 != 3:
            q, k = rotate(q), rotate(k)
        attention = np.exp(log_softmax(q @ k.swapaxes(1, 2) / size**0.5 + future))
        x = x + project((attention @ v).swapaxes(0, 1).reshape(len(ids), -1), f"{layer}.self_attn.o_proj")
        h = norm(x, f"{layer}.post_attention_layernorm")
        limiter = project(h, f"{layer}.mlp.gate_proj")
        hidden = limiter / (1 + np.exp(-limiter)) * project(h, f"{layer}.mlp.up_proj")
        x = x + project(hidden, f"{layer}.mlp.down_proj")
    output = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return log_softmax(project(norm(x, "model.norm"), output))


def frequencies(config, size):
    plain = config["rope_theta"] ** -(np.arange(0, size, 2) / size)
    if not (scaling := config.get("rope_scaling")):
        return plain
    turns = scaling["original_max_position_embeddings"] * plain / (2 * np.pi)
    ends = [scaling["low_freq_factor"], scaling["high_freq_factor"]]
    return plain * np.interp(turns, ends, [1 / scaling["factor"], 1])


def log_softmax(x):
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))
