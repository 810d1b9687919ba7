"""The query, history and evidence in an Anthropic request, and the evidence in its response."""

from collections.abc import Iterator
from dataclasses import replace

from gate.chat import Conversation, read_messages, text_of
from gate.proxy.reading import Json
from gate.proxy.settings import ProxyTable

Passage = dict[str, str]


def read_request(request: Json, table: ProxyTable) -> Conversation:
    """Tool results travel in the user's turns, but only the application can write one. Raises Refusal."""
    conversation = read_messages(request.get("messages"), table.delimiters)
    system = read_messages(
        [{"role": "system", "content": text_of(request.get("system"), "system")}], table.delimiters
    )
    passages = [*system.passages, *conversation.passages]
    for message in request["messages"]:
        for block in _blocks(message.get("content")) if message["role"] == "user" else ():
            if block.get("type") == "tool_result":
                passages += _of_result(block, table)
            elif table.user_documents:
                passages += _of_document(block)
    return replace(conversation, passages=tuple(passages))


def found_by_server(blocks: list[Json], table: ProxyTable) -> Iterator[Passage]:
    """An end user can name the page to fetch, and code prints whatever the model wrote into it."""
    for block in blocks:
        match block:
            case {"type": "mcp_tool_result"}:
                yield from _of_result(block, table)
            case {"type": "web_fetch_tool_result", "content": {"content": dict(page)}} if (
                table.user_documents
            ):
                yield from _of_document(page)


def _blocks(content: object) -> list[Json]:
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _of_result(block: Json, table: ProxyTable) -> Iterator[Passage]:
    # An error tends to repeat what the model asked for.
    if block.get("is_error"):
        return
    text = text_of(block.get("content"), "tool_result.content")
    yield from read_messages([{"role": "tool", "content": text}], table.delimiters).passages
    for inner in _blocks(block.get("content")):
        yield from _of_document(inner)


def _of_document(block: Json) -> Iterator[Passage]:
    """A PDF, a link or a file's id has no text here."""
    match block:
        case (
            {"type": "search_result", "content": content}
            | {"type": "document", "source": {"type": "text", "data": content}}
            | {"type": "document", "source": {"type": "content", "content": content}}
        ):
            names = (block.get("source"), block.get("title"), block["type"])
            source = next(name for name in names if name and isinstance(name, str))
            yield {"text": text_of(content, block["type"]), "source": source}
