"""The preset for any JSON service: its request and response are read by the `map` and the known shapes."""

from collections.abc import Sequence
from functools import partial

from gate.proxy.blanking import withhold
from gate.proxy.reading import Json, Reader, Reading, Unreadable, Way
from gate.proxy.settings import ProxyTable
from gate.proxy.wire import dump, load
from gate.refusal import Refusal
from gate.shapes.names import OTHER_NAMES
from gate.shapes.normalise import Normalised, normalise
from gate.shapes.paths import FieldPath
from gate.shapes.settings import FieldMap

# Not `policy`: that is the operator's choice. And only the response can say what the answer is.
_ASKED = ("query", "history", "passages", "id", "risk_level", "retrieval_set_id", "score_kind")
_ANSWERED = (*_ASKED, "answer", "generator")
_ABSENT = object()


class GenericPreset:
    """See `Preset`."""

    def __init__(self, table: ProxyTable, paths: FieldMap) -> None:
        self._keep = table.keep
        self._paths = paths

    def way(self, method: str, path: str) -> Way:
        """See `Preset.way`."""
        return "judged"

    def ask(self, request: Json) -> tuple[Json, Reader]:
        """See `Preset.ask`."""
        asked, _ = self._side(request, _ASKED)
        return asked, partial(self._read, asked)

    def error(self, problem: Json) -> None:
        """See `Preset.error`."""

    def _read(self, asked: Json, body: bytes) -> Reading:
        response = load(body)
        try:
            answered, found = self._side(response, _ANSWERED)
        except Refusal as refusal:
            raise Unreadable(refusal.detail.rstrip(".")) from None
        if "answer" not in answered:
            where = f"at `{self._paths['answer']}`" if "answer" in self._paths else "under a known name"
            raise Unreadable(f"it has no answer {where} (`map`)")
        # A service may send back a query that it has rewritten. The user's own is the one to answer.
        case = asked | answered | {name: asked[name] for name in ("query", "id") if asked.get(name)}
        place = FieldPath.parse(found.theirs("answer"))

        def rebuild(fallbacks: Sequence[str | None]) -> bytes:
            answer, query = case["answer"] or "", case.get("query")
            return dump(withhold(response, place, answer, fallbacks[0] or "", query, self._keep)).encode()

        return Reading([case], True, rebuild)

    def _side(self, data: Json, wanted: tuple[str, ...]) -> tuple[Json, Normalised]:
        """What one side gives. A mapped field is looked for at its path alone."""
        paths = {
            name: path
            for name, path in self._paths.items()
            if name.startswith("passage.")
            or (name.partition(".")[0] in wanted and path.find(data, _ABSENT) is not _ABSENT)
        }
        barred = {name for name in _ANSWERED if name not in wanted or name in self._paths.keys() - paths}
        hidden = {key for name in barred for key in (name, *OTHER_NAMES.get(name, ()))}
        hidden -= {path.root(data) for path in paths.values()}
        found = normalise({key: value for key, value in data.items() if key not in hidden}, paths)
        return {name: found.data[name] for name in wanted if name in found.data.keys() - barred}, found
