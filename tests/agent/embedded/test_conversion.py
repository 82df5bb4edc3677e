import json

import gguf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import Template

from abs_agent.models.embedded import EmbeddedModel, convert
from abs_agent.models.embedded.architecture import Architecture
from abs_agent.models.embedded.template import steady_template
from abs_agent.models.embedded.vocabulary import Vocabulary
from tests.agent.embedded import reference, tiny
from tests.agent.embedded.calls import chat, post

STRETCHED = {
    "rope_type": "llama3",
    "factor": 8,
    "low_freq_factor": 1,
    "high_freq_factor": 4,
    "original_max_position_embeddings": 32,
}


@pytest.mark.parametrize(
    "changes",
    [{}, {"model_type": "smollm3"}, {"rope_scaling": STRETCHED, "tie_word_embeddings": False}],
    ids=["llama", "smollm3", "llama3"],
)
async def test_converted_model_computes_what_the_original_does(hub, changes):
    config = tiny.config(**changes)
    hub.repositories["maker/tiny"] = tiny.repository(config)
    weights = tiny.weights(config)
    ids = list(range(40, 100))
    expected = reference.log_probabilities(config, lambda name: weights[name].astype(np.float32), ids)[-1]

    server = await EmbeddedModel("maker/tiny").server()
    likeliest = int(expected[:90].argmax())  # A whole character, or the server holds the token back.
    reply = await post(
        server, "/completion", prompt=ids, n_predict=1, n_probs=50, logit_bias=[[likeliest, 99]]
    )
    top = reply.json()["completion_probabilities"][0]["top_logprobs"]
    assert len(top) == 50
    assert np.mean([abs(token["logprob"] - expected[token["id"]]) for token in top]) < 0.05

    rendered = await post(server, "/apply-template", messages=[{"role": "user", "content": "Hi"}])
    assert rendered.json()["prompt"] == "Hi<|im_end|>"


def test_large_model_gets_four_bit_layers_and_eight_bit_embeddings(tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "_FOUR_BITS_FROM", 0)
    files = tiny.repository(tiny.config())
    shards = [tmp_path / name for name in files if name.endswith(".safetensors")]
    for shard in shards:
        shard.write_bytes(files.pop(shard.name))
    architecture = Architecture.parse(files["config.json"])
    target = tmp_path / "tiny.gguf"
    convert.convert(shards, architecture, Vocabulary.parse(files, architecture), target, lambda *_: None)

    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(target).tensors}
    kinds = [
        tensors[f"{name}.weight"].tensor_type.name for name in ("token_embd", "blk.0.ffn_up", "output_norm")
    ]
    assert kinds == ["Q8_0", "Q4_0", "F32"]
    stored = tensors["blk.2.ffn_up.weight"]
    original = tiny.weights(tiny.config())["model.layers.2.mlp.up_proj.weight"].astype(np.float32)
    assert (gguf.dequantize(stored.data, stored.tensor_type) - original).std() < 0.1 * original.std()
    assert convert.converted_size(architecture) == pytest.approx(target.stat().st_size, rel=0.02)


@pytest.mark.parametrize(
    "changes",
    [
        {"rope_scaling": {"rope_type": "yarn"}},
        {"hidden_act": "gelu"},
        {"quantization_config": {"bits": 4}},
        {"model_type": "smollm3", "no_rope_layer_interval": 2},
    ],
)
def test_variant_that_would_run_wrongly_is_refused(changes):
    with pytest.raises(ValueError, match=r"^its "):
        Architecture.parse(json.dumps(tiny.config(**changes)))


def test_unknown_tokenizer_is_refused():
    files = {"tokenizer.json": json.dumps(tiny.tokenizer() | {"pre_tokenizer": {"type": "Metaspace"}})}
    with pytest.raises(ValueError, match="byte-level"):
        Vocabulary.parse(files, Architecture.parse(json.dumps(tiny.config())))


PIECES = [
    tiny.TEMPLATE,
    "It is {{ strftime_now('%Y-%m-%d') }}.",
    "{% if date_string is defined %}{{ date_string }}{% endif %}",
    "{{ datetime }}",
    "plain",
]


@given(st.lists(st.sampled_from(PIECES), max_size=4).map("".join))
def test_steady_template_renders_the_same_on_any_day(template):
    steady = steady_template(template)

    def on(day):
        return Template(steady).render(messages=[], strftime_now=lambda _: day, date_string=day, datetime=day)

    assert on("Monday") == on("Tuesday")
    assert steady_template(steady) == steady


def test_text_in_the_system_message_is_not_a_switch():
    template = '{% if "/think" in system_message %}on {% endif %}{{ system_message.replace("/think", "") }}'
    assert Template(steady_template(template)).render(system_message="a/thinker") == "a/thinker"


async def test_four_choices_fit_beside_a_prompt_of_8192_tokens(hub):
    config = tiny.config(max_position_embeddings=65536, intermediate_size=32, num_hidden_layers=1)
    hub.repositories["maker/tiny"] = tiny.repository(config)
    server = await EmbeddedModel("maker/tiny").server()
    reply = (await chat(server, "x" * 8191, n=4, max_tokens=8, logit_bias=[[55, 99]])).json()
    assert reply["usage"]["prompt_tokens"] == 8192
    assert [choice["message"]["content"] for choice in reply["choices"]] == ["X" * 8] * 4
