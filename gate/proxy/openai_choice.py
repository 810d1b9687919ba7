"""One choice of a chat completion, gathered from a message or from a stream's deltas."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from gate.proxy.reading import Json, expect, without
from gate.proxy.strays import is_label, labels, quotes

_CALL_FIELDS = {"function": ("name", "arguments"), "custom": ("name", "input")}


@dataclass
class Choice:
    """Its texts and tool calls, and whatever else came with them."""

    finish_reason: object = None
    others: list[Any] = field(default_factory=list)
    """Fields that are not understood."""
    riders: bool = False
    """Whether it has logprobs, annotations or audio, which stand or fall with its text."""
    _texts: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _calls: dict[object, Json] = field(default_factory=dict)
    _function_call: Json = field(default_factory=dict)

    def add(self, choice: Json, key: str) -> None:
        """Takes in a choice whose `key` is `message` or `delta`."""
        message = expect(choice.get(key), dict, key, {} if key == "delta" else None)
        audio = expect(message.get("audio"), dict, "audio", {})
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.riders |= bool(choice.get("logprobs") or message.get("annotations") or audio)
        self._add_content(message.get("content"))
        self._texts["refusal"].append(expect(message.get("refusal"), str, "refusal", ""))
        self._texts["transcript"].append(expect(audio.get("transcript"), str, "transcript", ""))
        self._texts["sound"].append(expect(audio.get("data"), str, "audio", "")[:1])
        for call in expect(message.get("tool_calls"), list, "tool_calls", []):
            self._add_call(expect(call, dict, "tool_calls"), streamed=key == "delta")
        if function := message.get("function_call"):
            self._extend(self._function_call, function, "function")
        known = ("role", "content", "refusal", "audio", "annotations", "tool_calls", "function_call")
        self.others += [
            without(choice, key, "logprobs"),
            without(audio, "transcript"),
            message.get("role"),
            # In a message, even one word under an unknown name may be the model's.
            {"message": without(message, *known)},
        ]

    @property
    def text(self) -> str:
        """All that it says to the user."""
        return "\n\n".join(filter(None, map(self._joined, ("content", "refusal", "transcript"))))

    @property
    def is_answer(self) -> bool:
        """False for a pure tool call."""
        return bool(self.text.strip()) or not (self._calls or self._function_call)

    @property
    def has_loose_riders(self) -> bool:
        """Whether it has sound with no transcript, or riders with no text."""
        unheard = bool(self._joined("sound")) and not self._joined("transcript")
        return unheard or (self.riders and not self.is_answer)

    def rebuilt(self, fallback: str | None) -> tuple[Json, str]:
        """Its message and `finish_reason`. Withheld text beside a tool call is left out, not replaced."""
        calls: Json = {"tool_calls": list(self._calls.values()), "function_call": self._function_call}
        calls = {key: value for key, value in calls.items() if value}
        message: Json = {"role": "assistant", "content": None, "refusal": None}
        if fallback is not None and (not calls or quotes(calls, self.text)):
            return message | {"content": fallback}, "stop"
        if fallback is None:
            message["content"] = self._joined("content") or self._joined("transcript") or None
            message["refusal"] = self._joined("refusal") or None
        reason = self.finish_reason if is_label(self.finish_reason) else next(iter(calls), "stop")
        return message | calls, str(reason)

    def _joined(self, name: str) -> str:
        return "".join(self._texts[name])

    def _add_content(self, content: object) -> None:
        if not isinstance(content, list):
            self._texts["content"].append(expect(content, str, "content", ""))
            return
        for part in content:
            if expect(part, dict, "content").get("type") == "text":
                self._texts["content"].append(expect(part.get("text"), str, "text"))
                part = without(part, "type", "text")
            self.others.append({"content": part})

    def _add_call(self, part: Json, *, streamed: bool) -> None:
        place: object = len(self._calls)
        if streamed and part.get("index") is not None:
            place = expect(part["index"], int, "index")
        elif streamed and not part.get("id"):
            place = next(reversed(self._calls), 0)
        call = self._calls.setdefault(place, {"type": "function"})
        call |= {key: value for key, value in labels(part, "id", "type").items() if value}
        for kind in _CALL_FIELDS:
            if part.get(kind) is not None:
                self._extend(call.setdefault(kind, {}), part[kind], kind)
        # Gemini refuses the next turn unless the call comes back with this.
        match part.get("extra_content"):
            case {"google": {"thought_signature": signature}} if is_label(signature):
                call["extra_content"] = {"google": {"thought_signature": signature}}
        self.others.append(without(part, *_CALL_FIELDS))

    def _extend(self, whole: Json, part: object, kind: str) -> None:
        given = expect(part, dict, kind)
        for key in _CALL_FIELDS[kind]:
            whole[key] = whole.get(key, "") + expect(given.get(key), str, key, "")
        self.others.append(without(given, *_CALL_FIELDS[kind]))
