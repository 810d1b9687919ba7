"""One passage, as a retriever's library wrote it."""

import re
from typing import Any

from gate.refusal import disagreement, invalid_field
from gate.shapes.messages import unwrap
from gate.shapes.paths import FieldPath, PathError
from gate.shapes.settings import FieldMap

_TEXTS = tuple(
    map(FieldPath.parse, ("text", "page_content", "pageContent", "content", "text_resource.text")),
)
_HAYSTACK_TEXT = FieldPath.parse("content")
_DEEPEVAL_TEXT = FieldPath.parse("context")
_FOREIGN = frozenset({"page_content", "pageContent", "content", "text_resource", "node", "kwargs"})
# These are hints: the first of the right type is taken, from the passage and then from its metadata.
_HINTS: dict[str, tuple[tuple[str, ...], tuple[type, ...]]] = {
    "id": (("id", "id_"), (str, int)),
    "score": (("score", "relevance_score"), (int, float)),
    "source": (("source", "url", "file_name", "file_path"), (str,)),
}
_METADATA = ("metadata", "meta", "extra_info")
_HAYSTACK_FIELDS = frozenset({"blob", "embedding", "sparse_embedding", "dataframe"})
# DeepEval joins passages with a bare bar. Those of a Markdown table touch a space or a dash.
_BAR = re.compile(r"(?<![\s|:-])\|(?![\s|:-])")


def is_native(item: object) -> bool:
    """Whether it has nothing to rename."""
    return isinstance(item, str) or (isinstance(item, dict) and "text" in item and _FOREIGN.isdisjoint(item))


def split_joined(text: str) -> list[str]:
    """The passages of a DeepEval dataset that was saved as CSV or JSON Lines."""
    return _BAR.split(text) if text else []


def read_passage(item: object, place: str, paths: FieldMap, *, ours: bool) -> tuple[Any, dict[str, str]]:
    """The passage in our shape, and where in it each field was. One that cannot be read is left as it is.

    `paths` are the map's `passage.*`, less the prefix. `ours` says that it came under `passages`.
    """
    match item:
        case [dict(document), int(score) | float(score)]:
            # LangChain's searches "with score" give pairs.
            passage, origins = read_passage(document, f"{place}[0]", paths, ours=False)
            return passage | {"score": score}, {field: f"[0]{at}" for field, at in origins.items()}
        case dict():
            return _from_object(item, place, paths, ours=ours)
        case str() if not ours:
            return _from_string(item), {}
    return item, {}


def _from_string(item: str) -> str | dict[str, str]:
    if item.startswith("deepeval_source="):
        source, mark, text = item.removeprefix("deepeval_source=").partition(",deepeval_context=")
        return {"text": text, "source": source} if mark else item
    if item.startswith("page_content='"):
        # What `str` makes of a LangChain document. Its metadata must not pass for evidence.
        text, mark, _ = item.removeprefix("page_content='").partition("' metadata={")
        return text if mark else text.removesuffix("'")
    return item


def _from_object(
    item: dict[str, Any], place: str, paths: FieldMap, *, ours: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    mapped = {field: value for field, path in paths.items() if (value := path.find(item, ...)) is not ...}
    roots = {paths[field].root(item) for field in mapped}
    fields, prefix = _flattened({key: value for key, value in item.items() if key not in roots})
    origins = {field: f".{paths[field]}" for field in mapped}
    if "text" not in mapped:
        if found := _text_path(fields, f"{place}.{prefix}"):
            if ours and found.text == "text" and not prefix:
                return fields | mapped, origins
            origins["text"] = f".{prefix}{found}"
            mapped["text"] = found.find(fields)
            del fields[str(found.steps[0])]
        elif "text" in paths:
            try:
                paths["text"].get(item)
            except PathError as error:
                raise invalid_field(place, str(error).replace("the record", "the passage")) from None
    passage = _with_hints(fields) | mapped
    if prefix:
        # The rest of a library's object is its bookkeeping, not fields that the user sent.
        passage = {key: value for key, value in passage.items() if key in ("text", "metadata", *_HINTS)}
    return passage, origins


def _flattened(item: dict[str, Any]) -> tuple[dict[str, Any], str]:
    if isinstance(item.get("text"), str):
        return item, ""
    if isinstance(item.get("node"), dict):
        return item["node"] | {key: item[key] for key in _HINTS if item.get(key) is not None}, "node."
    fields, prefix = unwrap(item)
    return dict(fields), prefix


def _text_path(fields: dict[str, Any], place: str) -> FieldPath | None:
    if {"content", "sparse_embedding"} <= fields.keys():
        return _HAYSTACK_TEXT
    given = [(path, path.find(fields)) for path in _TEXTS if path.steps[0] in fields]
    # A LlamaIndex node may have an empty `text` beside its `text_resource`.
    texts = [(path, text) for path, text in given if isinstance(text, str) and text]
    for path, text in texts[1:]:
        if text != texts[0][1]:
            raise disagreement(f"{place}{texts[0][0]}", f"{place}{path}", "passage's text")
    return next((path for path, _ in texts or given), _DEEPEVAL_TEXT if "context" in fields else None)


def _with_hints(fields: dict[str, Any]) -> dict[str, Any]:
    key = next((key for key in _METADATA if isinstance(fields.get(key), dict)), None)
    metadata = fields.pop(key) if key else {}
    if key is None and "sparse_embedding" in fields:
        # Haystack spreads a document's meta among its fields.
        own = _HAYSTACK_FIELDS | {"id", "score"}
        metadata = {name: fields.pop(name) for name in list(fields) if name not in own}
    for field, (names, types) in _HINTS.items():
        hints = (holder.get(name) for holder in (fields, metadata) for name in names)
        hint = next((hint for hint in hints if type(hint) in types), None)
        if fields.get(field) is None and hint is not None:
            fields[field] = hint
            for name in names[1:]:
                if fields.get(name) is hint:
                    del fields[name]
    return fields | {"metadata": metadata} if metadata else fields
