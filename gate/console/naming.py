"""The page where a reviewer gives a name, on a gate with no tokens."""

from litestar import get, post
from litestar.di import NamedDependency

from gate.console.forms import read_form
from gate.console.pages import page
from gate.console.reviewer import LONGEST_NAME, clean_name, remember
from gate.console.web import ROOT, Html, WebRequest, own_page, see_other
from gate.service import Service


@get("/name")
async def ask_name(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Asks for the name."""
    return await page(request, service, "name", back=request.query_params.get("back", ROOT), error=None)


@post("/name")
async def take_name(request: WebRequest, service: NamedDependency[Service]) -> Html:
    """Keeps the name, and goes back to the page that needed it."""
    form = await read_form(request, service)
    back = form.get("back", "")
    if name := clean_name(form.get("name", "")):
        return see_other(own_page(back), remember(request, name))
    error = f"A name is 1 to {LONGEST_NAME} printable characters."
    return await page(request, service, "name", 400, back=back, error=error)
