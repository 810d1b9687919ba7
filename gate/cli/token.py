"""`gate token`."""

from typing import Annotated

import typer

from gate.cli.options import AsJson
from gate.errors import SetupError


def token(
    name: Annotated[str, typer.Argument(help="Who holds it. Reviews and labels are recorded under this.")],
    role: Annotated[str, typer.Option(help="caller, reviewer, metrics or admin.")] = "caller",
    policy: Annotated[list[str] | None, typer.Option(help="A caller's. Repeat it, default first.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a random token, and the table for gate.toml that holds only its SHA-256."""
    import json
    import secrets
    from functools import partial

    from pydantic import ValidationError

    from gate.access.settings import AccessSettings
    from gate.access.tokens import digest_of

    secret = f"gate_{secrets.token_hex(24)}"
    table = {"role": role, **({"policies": policy} if policy else {}), "sha256": digest_of(secret)}
    try:
        AccessSettings.model_validate({"tokens": {name: table}})
    except ValidationError as error:
        raise SetupError(f"{error.errors()[0]['msg']}.") from None
    if as_json:
        print(json.dumps({"name": name, "token": secret, **table}))
        return
    as_toml = partial(json.dumps, ensure_ascii=False)
    # Apart, so that `gate token NAME >> gate.toml` keeps the token out of the file.
    typer.echo(f"The token, which is shown only now: {secret}\nIts table for gate.toml:", err=True)
    print(f"\n[tokens.{as_toml(name)}]", *(f"{key} = {as_toml(table[key])}" for key in table), sep="\n")
