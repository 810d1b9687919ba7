"""A Messages and Chat Completions server on loopback. Its replies are scripted: they test plumbing only."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DUMMY_KEY = "dummy-key"
PROVIDERS = ("anthropic", "openai")
_CHAT = "/v1/chat/completions"
_FINISHES = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


@dataclass
class Response:
    body: str
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """Seconds before the first byte."""
    drip: float = 0
    """Seconds between the body's bytes."""
    chat_body: str | None = None
    """What Chat Completions gets in place of `body`."""


def completes(finish="stop", usage=None, **message):
    """A Chat Completions reply, whose message has these fields."""
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant"} | message}
    reply = {"id": "chatcmpl-scripted", "object": "chat.completion", "created": 1, "model": "scripted"}
    return Response(json.dumps(reply | {"choices": [choice], "usage": usage}))


def says(text, stop="end_turn", **timing):
    """A model reply. `text` may be a verdict, which is sent as JSON."""
    text = text if isinstance(text, str) else json.dumps(text)
    message = {
        "id": "msg_scripted",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": text}] if text else [],
        "stop_reason": stop,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20}
    chat = completes(_FINISHES.get(stop, stop), usage, content=text or None)
    return Response(json.dumps(message), chat_body=chat.body, **timing)


def fails(status, message="scripted", **headers):
    """An API error. `retry_after="60"` becomes the Retry-After header."""
    body = json.dumps({"type": "error", "error": {"type": "api_error", "message": message}})
    return Response(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


def verdict(ids=(1,), label="supported", evidence=("e1",), **overrides):
    """A valid judge reply, which approves unless told otherwise."""
    return {
        "claims": [{"id": id, "verdict": label, "evidence": list(evidence), "critical": False} for id in ids],
        "answerable": True,
        "answers_query": True,
        "followed_injection": False,
        "supported_claims_count": len(ids),
        "unsupported_claims_count": 0,
        "contradicted_claims_count": 0,
        "gaps": [],
        "sufficiency_score": 0.95,
        "gate_decision": "release",
        "rationale": "The passages state it.",
        "recommended_action": "Send it.",
    } | overrides


def system_of(request):
    """The system prompt, in either API."""
    return request.get("system") or request["messages"][0]["content"]


def turns_of(request):
    """The messages after the system prompt."""
    return [message for message in request["messages"] if message["role"] != "system"]


def asked(request):
    """The JSON object that the judge put to the model."""
    return json.loads(turns_of(request)[0]["content"])


def approves(request):
    """A step that passes every claim it is asked about."""
    return says(verdict([claim["id"] for claim in asked(request)["claims"]]))


class ScriptedLLM(ThreadingHTTPServer):
    """Use it in a `with` block. A step is a Response, or a function from the request's body to one."""

    request_queue_size = 256

    def __init__(self, provider="anthropic"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.provider = provider
        self.url_variable = f"{provider.upper()}_BASE_URL"
        self.env = {"GATE_JUDGE": provider, f"{provider.upper()}_API_KEY": DUMMY_KEY}
        if provider == "openai":
            self.model = "scripted"
            self.env |= {self.url_variable: f"{self.url}/v1", "GATE_JUDGE_MODEL": self.model}
        else:
            self.model = "claude-haiku-5-5"
            self.env |= {self.url_variable: self.url}
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self.script(approves)

    def script(self, *steps):
        """Forgets earlier requests. The steps are played in order, and the last one repeats."""
        with self._lock:
            self._steps = steps
            self.requests = []
            self.headers = []

    def respond(self, request, headers):
        with self._lock:
            step = self._steps[min(len(self.requests), len(self._steps) - 1)]
            self.requests.append(request)
            self.headers.append(headers)
        return step(request) if callable(step) else step

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path != (_CHAT if self.server.provider == "openai" else "/v1/messages"):
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        response = self.server.respond(request, self.headers)
        body = ((self.path == _CHAT and response.chat_body) or response.body).encode()
        self.server.closing.wait(response.delay)
        # The client hangs up at its deadline.
        with suppress(ConnectionError):
            self.send_response(response.status)
            headers = {"content-type": "application/json", "content-length": len(body)} | response.headers
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            step = 1 if response.drip else max(1, len(body))
            for start in range(0, len(body), step):
                self.wfile.write(body[start : start + step])
                self.server.closing.wait(response.drip)

    def log_message(self, *_):
        pass
