"""The preset for OpenAI's chat completions, and for servers that speak them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from gate.chat import Conversation, read_messages
from gate.proxy.openai_choice import Choice
from gate.proxy.reading import Json, Reader, Reading, Unreadable, Way, continued, expect, without
from gate.proxy.settings import ProxyTable
from gate.proxy.strays import holds_text, labels, numbers
from gate.proxy.wire import Event, dump, is_object, load, read_events, write_events

_BASE = r"(openai/deployments/[\w.-]+/|(openai/)?v1/)?"
_HARMLESS = re.compile(rf"GET {_BASE}models(/[\w.:@/-]+)?|POST {_BASE}(embeddings|moderations)")
_JUDGED = re.compile(r"POST (.*/)?chat/completions")
_ENVELOPE = ("id", "created", "model", "system_fingerprint", "service_tier")
_DONE = "[DONE]"
# Each is a decision of its own.
_MOST_CHOICES = 128


class OpenAIPreset:
    """See `Preset`."""

    def __init__(self, table: ProxyTable) -> None:
        self._delimiters = table.delimiters

    def way(self, method: str, path: str) -> Way:
        """See `Preset.way`."""
        line = f"{method} {path}"
        return "judged" if _JUDGED.fullmatch(line) else "passed" if _HARMLESS.fullmatch(line) else "refused"

    def ask(self, request: Json) -> tuple[Json, Reader]:
        """See `Preset.ask`."""
        conversation = read_messages(request.get("messages"), self._delimiters)
        return conversation.fields(), partial(_read, conversation)

    def error(self, problem: Json) -> Json:
        """See `Preset.error`."""
        kind = "invalid_request_error" if problem["status"] < 500 else "server_error"
        return {"error": {"message": problem["detail"], "type": kind, "param": None, "code": problem["code"]}}


def _read(conversation: Conversation, body: bytes) -> Reading:
    streamed = not is_object(body)
    chunks, asides = _chunks(body) if streamed else ([load(body)], [])
    choices = _gather(chunks, streamed=streamed)
    envelope: Json = {}
    for chunk in chunks:
        envelope |= {key: value for key, value in labels(chunk, *_ENVELOPE).items() if value}
        envelope |= {"usage": usage} if (usage := numbers(chunk.get("usage"))) else {}
    answers = {index: choice.text for index, choice in choices.items() if choice.is_answer}
    others: list[Any] = [asides, *(without(chunk, "choices") for chunk in chunks)]
    others += [choice.others for choice in choices.values()]
    loose = any(choice.has_loose_riders for choice in choices.values())
    fields = conversation.fields() | {"generator": labels(envelope, "model")}

    def rebuild(fallbacks: Sequence[str | None]) -> bytes:
        given = dict(zip(answers, fallbacks, strict=True))
        made = {index: choice.rebuilt(given.get(index)) for index, choice in choices.items()}
        return write_events(_as_events(envelope, made)) if streamed else _as_completion(envelope, made)

    cases = [fields | {"answer": continued(conversation.prefill, text)} for text in answers.values()]
    return Reading(cases, not loose and not holds_text(others, answers.values()), rebuild)


def _chunks(body: bytes) -> tuple[list[Json], list[str]]:
    events, asides = read_events(body)
    ended = bool(events) and events[-1].data.strip() == _DONE
    if any(event.name not in ("", "message") for event in events):
        raise Unreadable("the stream has an error, or an event of an unknown kind")
    if not ended:
        raise Unreadable(f"the stream does not end with {_DONE}")
    return [load(event.data) for event in events[:-1]], asides


def _gather(chunks: list[Json], *, streamed: bool) -> dict[int, Choice]:
    choices: defaultdict[int, Choice] = defaultdict(Choice)
    for chunk in chunks:
        if chunk.get("error"):
            raise Unreadable("it reports an error")
        given = expect(chunk.get("choices"), list, "choices", [] if chunk.get("usage") else None)
        for position, choice in enumerate(given):
            index = expect(expect(choice, dict, "choices").get("index"), int, "index", position)
            choices[index if streamed else position].add(choice, "delta" if streamed else "message")
            if len(choices) > _MOST_CHOICES:
                raise Unreadable(f"it has over {_MOST_CHOICES} choices")
    if not choices:
        raise Unreadable("it has no choices")
    return dict(sorted(choices.items()))


def _as_completion(envelope: Json, made: dict[int, tuple[Json, str]]) -> bytes:
    choices = [
        {"index": index, "message": message, "logprobs": None, "finish_reason": reason}
        for index, (message, reason) in made.items()
    ]
    return dump(envelope | {"object": "chat.completion", "choices": choices}).encode()


def _as_events(envelope: Json, made: dict[int, tuple[Json, str]]) -> Iterator[Event]:
    head = without(envelope, "usage") | {"object": "chat.completion.chunk"}
    for index, (message, reason) in made.items():
        said = without(message, "role")
        if "tool_calls" in said:
            said["tool_calls"] = [call | {"index": place} for place, call in enumerate(said["tool_calls"])]
        for delta, ending in (({"role": "assistant"}, None), (said, None), ({}, reason)):
            choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": ending}
            yield Event("", dump(head | {"choices": [choice]}))
    if "usage" in envelope:
        yield Event("", dump(head | {"choices": [], "usage": envelope["usage"]}))
    yield Event("", _DONE)
