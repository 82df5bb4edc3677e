"""One stand-in for each provider's known quirks, with what the model layer should get out of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.standin.quirks import (
    Quirky,
    caps,
    each_choice,
    each_token,
    ignores,
    legacy_logprobs,
    one_choice_counted,
    placeholder_logprobs,
    refuses,
    together_logprobs,
)
from tests.standin.wire_formats import Anthropic, Gemini, Ollama


@dataclass(frozen=True)
class Case:
    model: str
    server: Callable
    calls: int = 1
    """How many calls four samples should take, once the quirks are known."""
    logprobs: bool = True
    temperature: bool = True
    thinks: bool = False


def quirky(*rules, **options):
    return partial(Quirky, rules=rules, **options)


def above(limit):
    return lambda value: value > limit


def _with_markers(entry):
    entry["token"] = entry["token"].replace(" ", "Ġ").replace("\n", "Ċ")


def _last_is_null(choice):
    if len(content := choice["logprobs"]["content"]) > 1:
        content[-1]["logprob"] = None


_FOUR_STOPS = refuses("stop", "Invalid 'stop': array too long.", lambda stop: len(stop) > 4)
_NEW_NAME = refuses("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
_NO_N = refuses("n", "Unsupported parameter: 'n' is not supported with this model.")
_FLOOR = (
    "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got 4 instead."
)
_ONLY_DEFAULT = (
    "Unsupported value: 'temperature' does not support 0.7. Only the default (1) value is supported."
)

CASES = {
    "openai": Case("openai/gpt-4o-mini", quirky(_FOUR_STOPS)),
    "openai o3": Case(
        "openai/o3-mini", quirky(_NEW_NAME, thinks="hidden"), logprobs=False, temperature=False, thinks=True
    ),
    "openai gpt-5": Case(
        "openai/gpt-5-mini",
        quirky(_NEW_NAME, thinks="hidden"),
        logprobs=False,
        temperature=False,
        thinks=True,
    ),
    "openai gpt-5.1": Case("openai/gpt-5.1", quirky(_NEW_NAME)),
    "openai gpt-6": Case("openai/gpt-6-luna", quirky(_NEW_NAME, _NO_N), calls=4),
    "unlisted reasoning model": Case(
        "openai/stand-in",
        quirky(
            _NEW_NAME,
            refuses("temperature", _ONLY_DEFAULT, lambda value: value != 1),
            refuses("logprobs", "Unsupported parameter: 'logprobs' is not supported with this model."),
            refuses("stop", "Unsupported parameter: 'stop' is not supported with this model."),
            thinks="hidden",
        ),
        logprobs=False,
        temperature=False,
        thinks=True,
    ),
    "azure refusing": Case(
        "azure/gpt-4o-mini",
        quirky(
            refuses(
                "top_logprobs", "Invalid value for 'top_logprobs': must be less than or equal to 5.", above(5)
            )
        ),
    ),
    "azure capping": Case("azure/gpt-4o-mini", quirky(caps("top_logprobs", 5))),
    "anthropic": Case("anthropic/claude-haiku-4-5", Anthropic, calls=4, logprobs=False),
    "anthropic opus": Case(
        "anthropic/claude-opus-4-7", Anthropic, calls=4, logprobs=False, temperature=False
    ),
    "anthropic sonnet": Case(
        "anthropic/claude-sonnet-5-5", Anthropic, calls=4, logprobs=False, temperature=False
    ),
    "gemini": Case("gemini/gemini-2.5-flash", Gemini),
    "gemini thinking": Case("gemini/gemini-2.5-flash", partial(Gemini, thinking=20), thinks=True),
    "gemini preview": Case(
        "gemini/gemini-3-flash-preview",
        partial(Gemini, candidates=1, logprobs=False, thinking=20),
        calls=4,
        logprobs=False,
        thinks=True,
    ),
    "mistral": Case("mistral/mistral-small-latest", quirky(), logprobs=False),
    "groq": Case(
        "groq/llama-3.3-70b-versatile",
        quirky(
            refuses("n", "'n' : number must be at most 1", above(1)),
            refuses("logprobs", "`logprobs` is not supported with this model"),
        ),
        calls=4,
        logprobs=False,
    ),
    "deepseek": Case(
        "deepseek/deepseek-chat",
        quirky(refuses("n", "Invalid n value (currently only n = 1 is supported)", above(1)), thinks="field"),
        calls=4,
        thinks=True,
    ),
    "deepseek placeholders": Case(
        "deepseek/deepseek-chat", quirky(edits=[placeholder_logprobs]), logprobs=False
    ),
    "together": Case("together_ai/stand-in", quirky(together_logprobs, edits=[legacy_logprobs])),
    "fireworks": Case(
        "fireworks_ai/stand-in",
        quirky(refuses("top_logprobs", "top_logprobs must be between 0 and 5", above(5))),
    ),
    "openrouter": Case(
        "openrouter/some/model",
        quirky(ignores("n"), ignores("logprobs"), refuses("max_tokens", _FLOOR, lambda value: value < 16)),
        calls=4,
        logprobs=False,
    ),
    "ollama": Case("ollama/stand-in", Ollama, calls=4, logprobs=False),
    "ollama chat": Case("ollama_chat/stand-in", Ollama, calls=4),
    "ollama old": Case("ollama_chat/stand-in", partial(Ollama, logprobs=False), calls=4, logprobs=False),
    "vllm thinking": Case("hosted_vllm/stand-in", quirky(thinks="inline"), thinks=True),
    "llama.cpp": Case(
        "openai/stand-in",
        quirky(
            refuses("n", "n_cmpl cannot be greater than the number of slots, please increase -np", above(2)),
            edits=[one_choice_counted],
        ),
        calls=2,
    ),
    "token markers": Case("openai/stand-in", quirky(edits=[each_token(_with_markers)])),
    "null logprob": Case("openai/stand-in", quirky(edits=[each_choice(_last_is_null)])),
    "null content": Case(
        "openai/stand-in",
        quirky(edits=[each_choice(lambda c: c.update(logprobs={"content": None}))]),
        logprobs=False,
    ),
    "no logprobs field": Case(
        "openai/stand-in", quirky(edits=[each_choice(lambda c: c.pop("logprobs"))]), logprobs=False
    ),
    "ignores stop": Case("openai/stand-in", quirky(ignores("stop"))),
    "refuses without a reason": Case("openai/stand-in", quirky(refuses("n", "Bad request")), calls=4),
}
