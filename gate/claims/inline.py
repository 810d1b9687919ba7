"""Inline Markdown and HTML, reduced to what they say. Addresses and hidden text are kept."""

import html
import re

from gate.text.words import plain

_HAS_MARKUP = re.compile(r"[*_`\[<&\\~]")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\(\s*<?([^\s()<>]*(?:\([^\s()]*\)[^\s()<>]*)?)>?([^()]*)\)")
_FORMATTING = (
    "a|b|i|u|s|p|br|hr|em|strong|div|span|ul|ol|li|h[1-6]|table|thead|tbody|tr|td|th|code|pre|img|sup|sub|"
    "small|details|summary|blockquote"
)
_TAG = re.compile(rf"</?(?:{_FORMATTING})(\s[^<>]*)?/?>", re.IGNORECASE)
_LAYOUT_ATTRIBUTE = re.compile(
    r"""\b(?:class|style|width|height|align|target|rel)=("[^"(]*"|'[^'(]*')|\bhidden\b"""
)
_ATTRIBUTE_NAME = re.compile(r"""\b[\w-]+=(?=["'])|["']|/$""")
_EMPHASIS = re.compile(r"\*\*+|~~|`+|<!--|-->|(?<![\w*])[*_]+(?=\S)|(?<=[^\s\d])\*(?!\w)|(?<=[^\W_])_+(?!\w)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def statement(markdown: str) -> str:
    """The words of a piece of Markdown."""
    text = markdown
    if _HAS_MARKUP.search(text):
        text = _LINK.sub(lambda link: f"{link[1]} ({link[2]}{link[3]})", text)
        text = _TAG.sub(lambda tag: f" {_attribute_values(tag[1] or '')} ", text)
        text = html.unescape(_ESCAPE.sub(r"\1", _EMPHASIS.sub("", text)))
    return plain(text)


def _attribute_values(attributes: str) -> str:
    return _ATTRIBUTE_NAME.sub("", _LAYOUT_ATTRIBUTE.sub("", attributes))
