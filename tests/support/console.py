"""The console over plain HTTP, as a browser with no JavaScript would use it."""

import html
import re

import httpx

HELD = {
    "query": "How long is the refund window?",
    "answer": "Refunds are accepted within 14 days. Every order ships with a free poster.",
    "passages": ["Refunds are accepted within 14 days."],
}


def words(response):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def hidden(response, name):
    """The value of a page's hidden field."""
    return html.unescape(re.search(rf'type="hidden" name="{name}" value="([^"]*)"', response.text)[1])


class Visitor:
    """One browser's cookies. It follows redirects."""

    def __init__(self, url, name=None):
        self.client = httpx.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=60)
        self.csrf = hidden(self.get("/try"), "csrf")
        if name:
            self.post("/name", name=name)

    def get(self, path, /, **query):
        return self.client.get(f"/console{path}", params=query or None)

    def post(self, path, /, **fields):
        return self.client.post(f"/console{path}", data={"csrf": self.csrf} | fields)
