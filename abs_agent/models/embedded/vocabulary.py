"""A model's tokenizer files, and the same facts in GGUF's terms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gguf

from abs_agent.models.embedded.architecture import Architecture
from abs_agent.models.embedded.template import steady_template

_LLAMA_3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp knows pre-tokenizers by name. The key is the splitting steps, and whether a word that is in the
# vocabulary skips the merges.
_PRE_TOKENIZERS = {
    ((_LLAMA_3_SPLIT, "ByteLevel"), True): "llama-bpe",
    ((_LLAMA_3_SPLIT, "ByteLevel"), False): "smaug-bpe",
    (("Digits", "ByteLevel"), False): "smollm",
    (("ByteLevel",), False): "gpt-2",
}


@dataclass(frozen=True, slots=True)
class Vocabulary:
    tokens: Sequence[str]
    """By id, one for each row of the embedding matrix."""
    kinds: Sequence[gguf.TokenType]
    """Whether each token is ordinary, added, a control token or padding."""
    merges: Sequence[str]
    """Byte-pair merges in order, each as two tokens with a space between."""
    pre_tokenizer: str
    """llama.cpp's name for the way text is split into words."""
    first: int | None
    """The token that begins a text."""
    last: int
    """The token that ends a reply."""
    adds_first: bool
    """Whether the tokenizer puts `first` before every text."""
    chat_template: str
    """The makers' template, without the date."""

    @classmethod
    def parse(cls, files: Mapping[str, str], architecture: Architecture) -> "Vocabulary":
        tokenizer = json.loads(files["tokenizer.json"])
        settings = json.loads(files.get("tokenizer_config.json", "{}"))
        pre_tokenizer = _pre_tokenizer(tokenizer)
        added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        ids: dict[str, int] = tokenizer["model"]["vocab"] | added
        if max(ids.values()) >= architecture.tokens:
            raise ValueError("its tokenizer has more tokens than its weights")
        tokens = [f"[PAD{number}]" for number in range(architecture.tokens)]
        kinds = [gguf.TokenType.UNUSED] * architecture.tokens
        for text, number in ids.items():
            tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
        for token in tokenizer["added_tokens"]:
            kinds[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        first = _text(settings.get("bos_token"))
        return cls(
            tokens=tokens,
            kinds=kinds,
            merges=[
                pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]
            ],
            pre_tokenizer=pre_tokenizer,
            first=ids.get(first),
            last=ids[_text(settings["eos_token"])],
            adds_first=_begins_with(first, tokenizer.get("post_processor") or {}),
            chat_template=steady_template(_chat_template(files, settings)),
        )

    def write_to(self, writer: gguf.GGUFWriter) -> None:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self.pre_tokenizer)
        writer.add_token_list(self.tokens)
        writer.add_token_types(self.kinds)
        writer.add_token_merges(self.merges)
        # Left unset, llama.cpp takes token 11 as the first, and in these vocabularies that is a comma.
        writer.add_bos_token_id(self.last if self.first is None else self.first)
        writer.add_eos_token_id(self.last)
        writer.add_add_bos_token(self.adds_first)
        writer.add_chat_template(self.chat_template)


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(
        step.get("pattern", {}).get("Regex") or step.get("type")
        for step in splitter.get("pretokenizers", [splitter])
    )
    name = _PRE_TOKENIZERS.get((steps, bool(tokenizer["model"].get("ignore_merges"))))
    if name is None or tokenizer["model"].get("type") != "BPE" or tokenizer.get("normalizer"):
        raise ValueError("its tokenizer is not one of the byte-level kinds of Llama 3, SmolLM or GPT-2")
    return name


def _text(token: str | dict[str, str] | None) -> str:
    return token["content"] if isinstance(token, dict) else token or ""


def _begins_with(token: str, post_processor: dict[str, Any]) -> bool:
    steps = post_processor.get("processors", [post_processor])
    openings = [step["single"][0] for step in steps if step.get("single")]
    return any(opening.get("SpecialToken", {}).get("id") == token for opening in openings)


def _chat_template(files: Mapping[str, str], settings: dict[str, Any]) -> str:
    template = files.get("chat_template.jinja") or settings.get("chat_template")
    if isinstance(template, list):
        template = next((one["template"] for one in template if one["name"] == "default"), None)
    if not isinstance(template, str):
        raise ValueError("it has no chat template, so it is not a model tuned to follow instructions")
    return template
