"""The local verifier's version: a hash of the code and parameters that can change a support."""

import ast
import hashlib
from importlib.resources import files

from gate.verifier import thesaurus

_PACKAGES = ("gate.claims", "gate.models", "gate.text", "gate.verifier")


def source_version(*fitted: str) -> str:
    """Hashing the source means that nobody can forget to raise a version number. Layout and comments do not
    count.
    """
    digest = hashlib.sha256()
    for package in _PACKAGES:
        for source in sorted(files(package).iterdir(), key=lambda entry: entry.name):
            if source.name.endswith(".py"):
                for node in ast.walk(ast.parse(source.read_bytes())):
                    digest.update(_essence(node).encode())
    digest.update((files("gate.verifier") / "fitted" / thesaurus.FILE).read_bytes())
    for name in fitted:
        digest.update((files("gate.verifier") / "fitted" / f"{name}.json").read_bytes().replace(b"\r", b""))
    return digest.hexdigest()[:16]


def _essence(node: ast.AST) -> str:
    # `ast.dump` differs between Python versions, and replicas on different versions must agree.
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        node.value.value = ""
    plain = [value for _, value in ast.iter_fields(node) if isinstance(value, str | int | float)]
    return "" if plain == [""] else f"{type(node).__name__}{plain!r}"
