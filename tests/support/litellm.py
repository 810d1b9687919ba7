"""A real LiteLLM proxy with the shipped configuration, and the replies of the models behind it."""

import json
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support.deployment import DEPLOY
from tests.support.scripted_llm import DUMMY_KEY, Response, says
from tests.support.servers import clean_environment, free_port, wait_for

MASTER_KEY = "sk-dummy-0123456789abcdef0123456789abcdef"
# What it would otherwise download.
_FETCHED = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES".split()


@contextmanager
def running_litellm(program, folder, gate_url, token, openai, anthropic):
    """Gives its URL. It is told of no address but these, and fetches nothing."""
    port, log = free_port(), folder / "litellm.log"
    inherited = {name: value for name, value in clean_environment().items() if name in ("PATH", "HOME")}
    environment = inherited | {
        "RELEASE_GATE_URL": gate_url,
        "RELEASE_GATE_TOKEN": token,
        "OPENAI_BASE_URL": f"{openai.url}/v1",
        "OPENAI_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": anthropic.url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "LITELLM_MASTER_KEY": MASTER_KEY,
        # In any other mode it reads the nearest `.env` file.
        "LITELLM_MODE": "PRODUCTION",
        **{f"LITELLM_LOCAL_{name}": "True" for name in _FETCHED},
    }
    command = [program, "--config", DEPLOY / "litellm/config.yaml", "--telemetry", "False"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    url = f"http://127.0.0.1:{port}"

    def alive():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return client.get(f"{url}/health/liveliness").is_success

    try:
        with httpx.Client(trust_env=False) as client:
            wait_for(alive, 180)
        yield url
    finally:
        process.kill()
        process.wait()


def _stream(events):
    return Response("".join(events), headers={"content-type": "text/event-stream"})


def gpt_says(*messages):
    """A step with a choice for each message, streamed if that was asked for. A string is its content."""
    messages = [{"content": message} if isinstance(message, str) else message for message in messages]

    def reply(kind, choices):
        head = {"id": "chatcmpl-scripted", "object": kind, "created": 1, "model": "scripted"}
        return json.dumps(head | {"choices": choices})

    def ending(index, message):
        return {"index": index, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}

    def chunks():
        for index, message in enumerate(messages):
            content = message.get("content") or ""
            deltas = [{"role": "assistant"} | message | {"content": ""}]
            deltas += [{"content": content[start : start + 4]} for start in range(0, len(content), 4)]
            yield from ({"index": index, "delta": delta} for delta in deltas)
        yield from (ending(*choice) | {"delta": {}} for choice in enumerate(messages))

    def step(request):
        if request.get("stream"):
            data = [*(reply("chat.completion.chunk", [chunk]) for chunk in chunks()), "[DONE]"]
            return _stream(f"data: {line}\n\n" for line in data)
        choices = [
            ending(i, one) | {"message": {"role": "assistant"} | one} for i, one in enumerate(messages)
        ]
        return Response(reply("chat.completion", choices))

    return step


def claude_says(text):
    """A step with one text block, streamed if that was asked for."""
    start = json.loads(says("", stop=None).body)
    events = [
        ("message_start", {"message": start}),
        ("content_block_start", {"index": 0, "content_block": {"type": "text", "text": ""}}),
        ("content_block_delta", {"index": 0, "delta": {"type": "text_delta", "text": text}}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}}),
        ("message_stop", {}),
    ]
    streamed = _stream(
        f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events
    )
    return lambda request: streamed if request.get("stream") else says(text)
