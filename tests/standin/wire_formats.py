"""Scripted providers that speak the wire formats of Anthropic, Gemini and Ollama."""

from aiohttp import web

from tests.standin.provider import Provider, prompt_tokens


class Native(Provider):
    """With `key`, a request that lacks it is refused as the provider would."""

    def __init__(self, script, key=None, **options):
        super().__init__(script, **options)
        self.key = key
        self.answered = []

    @property
    def api_base(self):
        return self.url

    def count(self, messages, drawn, thinking=0):
        read, written = prompt_tokens(messages), sum(len(said.tokens) for said in drawn)
        self.answered.append({"prompt_tokens": read, "completion_tokens": written + thinking})
        return read, written


def _text(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


class Anthropic(Native):
    """Caches a prompt up to a `cache_control` mark. `stop_reason` replaces that of a finished reply."""

    def __init__(self, script, rules=(), stop_reason="end_turn", **options):
        super().__init__(script, **options)
        self.rules, self.stop_reason = rules, stop_reason
        self._cached = set()

    async def respond(self, request, body):
        for rule in self.rules:
            if fault := rule(body):
                return self.error(*fault)
        if self.key and request.headers.get("x-api-key") != self.key:
            return self.error(401, "authentication_error", "invalid x-api-key")
        if extra := {"n", "seed", "logprobs", "top_logprobs"} & set(body):
            return self.error(400, "invalid_request_error", f"{min(extra)}: Extra inputs are not permitted")
        if not all(sequence.strip() for sequence in body.get("stop_sequences", ())):
            message = "stop_sequences: each stop sequence must contain non-whitespace"
            return self.error(400, "invalid_request_error", message)
        if body["messages"][-1]["role"] == "assistant":
            return self.error(400, "invalid_request_error", "This model does not support assistant prefill.")
        messages = [{"role": "system", "content": _text(body["system"])}] if body.get("system") else []
        messages += [{"role": m["role"], "content": _text(m["content"])} for m in body["messages"]]
        if prompt_tokens(messages) > 20_000:
            return self.error(
                400, "invalid_request_error", "prompt is too long: 25004 tokens > 20000 maximum"
            )
        (said,) = self.draw(messages, 1, body.get("stop_sequences"), body["max_tokens"])
        read, written = self.count(messages, [said])
        return web.json_response(
            {
                "id": "msg_0",
                "type": "message",
                "role": "assistant",
                "model": body["model"],
                "content": [{"type": "text", "text": said.text}] if said.text else [],
                "stop_reason": "max_tokens" if said.cut_off else self.stop_reason,
                "usage": {**self._reading(body, messages, read), "output_tokens": written},
            }
        )

    def _reading(self, body, messages, read):
        contents = [body["system"]] if body.get("system") else []
        contents += [message["content"] for message in body["messages"]]
        marks = [at for at, blocks in enumerate(contents) if any("cache_control" in b for b in blocks)]
        prefix = messages[: marks[-1] + 1] if marks else []
        kind = "read" if str(prefix) in self._cached else "creation"
        self._cached.add(str(prefix))
        marked = prompt_tokens(prefix)
        return {"input_tokens": read - marked, f"cache_{kind}_input_tokens": marked}

    def error(self, status, kind, message):
        return web.json_response(
            {"type": "error", "error": {"type": kind, "message": message}}, status=status
        )


class Gemini(Native):
    """`thinking` tokens come out of each candidate's limit before it writes anything."""

    def __init__(self, script, candidates=8, thinking=0, **options):
        super().__init__(script, **options)
        self.candidates, self.thinking = candidates, thinking

    async def respond(self, request, body):
        if self.key and self.key not in (request.headers.get("x-goog-api-key"), request.query.get("key")):
            return self.error("API key not valid. Please pass a valid API key.")
        config = {name.replace("_", "").lower(): value for name, value in body["generationConfig"].items()}
        n = config.get("candidatecount", 1)
        if n > self.candidates:
            return self.error("Multiple candidates is not enabled for this model")
        if config.get("responselogprobs") and not self.logprobs:
            return self.error("Logprobs is not enabled for this model")
        system = body.get("system_instruction") or body.get("systemInstruction")
        messages = [{"role": "system", "content": _text(system["parts"])}] if system else []
        roles = {"user": "user", "model": "assistant"}
        messages += [{"role": roles[m["role"]], "content": _text(m["parts"])} for m in body["contents"]]
        if prompt_tokens(messages) > 20_000:
            return self.error(
                "The input token count (25004) exceeds the maximum number of tokens allowed (20000)."
            )
        thinking = min(self.thinking, config["maxoutputtokens"])
        drawn = self.draw(messages, n, config.get("stopsequences"), config["maxoutputtokens"] - thinking)
        read, written = self.count(messages, drawn, n * thinking)
        usage = {
            "promptTokenCount": read,
            "candidatesTokenCount": written,
            "thoughtsTokenCount": n * thinking,
        }
        return web.json_response(
            {
                "candidates": [self.candidate(config, index, said) for index, said in enumerate(drawn)],
                "usageMetadata": {**usage, "totalTokenCount": sum(usage.values())},
            }
        )

    def candidate(self, config, index, said):
        content = {"role": "model", "parts": [{"text": said.text}]} if said.text else {"role": "model"}
        candidate = {
            "index": index,
            "content": content,
            "finishReason": "MAX_TOKENS" if said.cut_off else "STOP",
        }
        if config.get("responselogprobs") and said.tokens:
            scored = list(said.scored(config.get("logprobs", 0)))
            candidate["logprobsResult"] = {
                "chosenCandidates": [{"token": token, "logProbability": p} for token, p, _ in scored],
                "topCandidates": [
                    {"candidates": [{"token": token, "logProbability": p} for token, p in others]}
                    for _, _, others in scored
                    if others
                ],
            }
        return candidate

    def error(self, message):
        error = {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}
        return web.json_response({"error": error}, status=400)


class Ollama(Native):
    """Serves /api/chat and /api/generate. Without `logprobs` it ignores the field, as old versions do.

    A prompt that `num_ctx` does not hold loses its start, unless the request says not to truncate.
    """

    async def respond(self, request, body):
        if request.path.endswith("/api/show"):
            return web.json_response({"template": "", "model_info": {}})
        if body["model"] != "stand-in":
            return web.json_response({"error": f"model '{body['model']}' not found"}, status=404)
        messages = body.get("messages") or [{"role": "user", "content": body["prompt"]}]
        options = body["options"]
        context = min(options.get("num_ctx", 4096), 20_000)
        if prompt_tokens(messages) > context:
            if body.get("truncate") is False:
                return web.json_response({"error": "the input length exceeds the context length"}, status=400)
            messages = [{**messages[-1], "content": messages[-1]["content"][-2 * context :]}]
        (said,) = self.draw(messages, 1, options.get("stop"), options.get("num_predict"))
        read, written = self.count(messages, [said])
        reply = {"model": body["model"], "done": True, "done_reason": "length" if said.cut_off else "stop"}
        reply |= {"prompt_eval_count": read, "eval_count": written}
        if "messages" in body:
            reply["message"] = {"role": "assistant", "content": said.text}
        else:
            reply["response"] = said.text
        if self.logprobs and body.get("logprobs"):
            reply["logprobs"] = [
                {
                    "token": token,
                    "logprob": p,
                    "top_logprobs": [{"token": t, "logprob": q} for t, q in others],
                }
                for token, p, others in said.scored(body.get("top_logprobs", 0))
            ]
        return web.json_response(reply)
