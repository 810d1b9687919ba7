"""Charts as inline SVG.

They hold no script, link or `style`, so a page with a strict Content-Security-Policy can show them.
Text and rules take the page's own colour.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

# Told apart with colour blindness too, on a light or a dark page.
_COLOURS = ("#2b7fc4", "#d9690f", "#10987a", "#c0609b", "#8a7a1c", "#7a6fd6")
# Lines often coincide, and the gaps let those underneath show.
_DASHES = ("none", "9 6", "3 7", "12 4 2 4", "2 3")
_HATCHES = ("M0 0", "M3 0v6", "M3 0v6M0 3h6")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 520, 58, 500, 12, 292
_LEGEND_TOP, _LEGEND_LINE, _LEGEND_CHARACTERS = 356, 19, 64
_TICKS = 5
_SHARE_TOPS = (0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75)

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """From 0 to `top`."""

    label: str
    top: float = 1.0
    percent: bool = True


@dataclass(frozen=True)
class Mark:
    """A dot, with words that show on hover and an optional vertical interval."""

    x: float
    y: float
    note: str
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    """A line and dots of one colour."""

    name: str
    line: Sequence[Point] = ()
    marks: Sequence[Mark] = ()


def share_axis(label: str, highest: float) -> Axis:
    """An axis of percentages that just holds `highest`, with round ticks."""
    return Axis(label, next((top for top in _SHARE_TOPS if top >= highest), 1.0))


def xy_chart(title: str, x: Axis, y: Axis, series: Sequence[Series], *, diagonal: bool = False) -> Markup:
    """Lines and dots. Several series get a legend."""
    legend = series if len(series) > 1 else ()
    box = f"0 0 {_WIDTH} {_LEGEND_TOP - 12 + _LEGEND_LINE * len(legend)}"
    svg = _set(Element("svg"), viewBox=box, role="img", aria_label=title, font_size=12, fill="currentColor")
    _draw_axes(svg, x, y)
    if diagonal:
        _rule(svg, (_LEFT, _BOTTOM), (_RIGHT, _TOP), opacity=0.5, stroke_dasharray="4 4")
    for number, one in enumerate(series):
        _draw_series(svg, one, number, x, y)
    for number, one in enumerate(legend):
        level = _LEGEND_TOP + _LEGEND_LINE * number
        _add(svg, "line", x1=_LEFT, x2=_LEFT + 22, y1=level - 4, y2=level - 4, **_pen(number))
        name = one.name if len(one.name) <= _LEGEND_CHARACTERS else f"{one.name[:_LEGEND_CHARACTERS]}…"
        _add(svg, "text", x=_LEFT + 30, y=level).text = name
    # ElementTree has escaped every text and attribute.
    return Markup(tostring(svg, encoding="unicode"))


def stacked_bars(
    title: str, layers: Sequence[str], bars: Sequence[tuple[str, Mapping[str, float]]]
) -> Markup:
    """Counts, a bar for each label. A layer's name is its CSS class, and each has a hatching of its own."""
    box = f"0 0 {_WIDTH} {_LEGEND_TOP - 12}"
    svg = _set(Element("svg"), viewBox=box, role="img", aria_label=title, font_size=12, fill="currentColor")
    heights = [sum(counts.get(layer, 0) for layer in layers) for _, counts in bars]
    steps = (tenths * 10**power // 10 for power in count() for tenths in (10, 12, 15, 20, 30, 40, 50, 60, 80))
    top = next(_TICKS * step for step in steps if _TICKS * step >= max(heights, default=0))
    for tick in range(_TICKS + 1):
        up = _BOTTOM - (_BOTTOM - _TOP) * tick / _TICKS
        _rule(svg, (_LEFT, up), (_RIGHT, up), opacity=0.12 if tick else 0.55)
        figure = top * tick // _TICKS
        label = f"{figure:,}" if top < 100_000 else f"{figure // 1000:,}k"
        _add(svg, "text", x=_LEFT - 8, y=up + 4, text_anchor="end", opacity=0.75).text = label
    width = (_RIGHT - _LEFT) / max(len(bars), 1)
    for place in range(len(bars) // 10, len(bars), len(bars) // 5 + 1):
        middle = round(_LEFT + width * (place + 0.5), 1)
        _add(svg, "text", x=middle, y=_BOTTOM + 18, text_anchor="middle", opacity=0.75).text = bars[place][0]
    levels = [float(_BOTTOM)] * len(bars)
    for number, layer in enumerate(layers):
        group = _hatched(svg, layer, number)
        _add(group, "rect", x=_LEFT + 110 * number, y=_BOTTOM + 31, width=14, height=14)
        _add(svg, "text", x=_LEFT + 110 * number + 20, y=_BOTTOM + 42).text = layer
        for place, (label, counts) in enumerate(bars):
            if amount := counts.get(layer, 0):
                levels[place] -= (height := (_BOTTOM - _TOP) * amount / top)
                sides = {"x": _LEFT + width * (place + 0.1), "y": levels[place], "width": width * 0.8}
                bar = _add(group, "rect", **{k: round(v, 2) for k, v in (sides | {"height": height}).items()})
                _add(bar, "title").text = f"{label}: {amount:,.0f} {layer}"
    return Markup(tostring(svg, encoding="unicode"))


def _hatched(svg: Element, layer: str, number: int) -> Element:
    group = _add(svg, "g", fill=f"url(#hatch-{number})", **{"class": layer})
    tile = _add(group, "pattern", id=f"hatch-{number}", width=6, height=6, patternUnits="userSpaceOnUse")
    _set(tile, patternTransform="rotate(45)")
    _add(tile, "rect", width=6, height=6, fill="currentColor")
    _add(tile, "path", d=_HATCHES[number % len(_HATCHES)], stroke="#fff", stroke_width=1.2, opacity=0.55)
    return group


def _draw_axes(svg: Element, x: Axis, y: Axis) -> None:
    for tick in range(_TICKS + 1):
        part = tick / _TICKS
        across, up = _place((part * x.top, part * y.top), x, y)
        opacity = 0.12 if tick else 0.55
        _rule(svg, (_LEFT, up), (_RIGHT, up), opacity=opacity)
        _rule(svg, (across, _TOP), (across, _BOTTOM), opacity=opacity)
        _add(svg, "text", x=_LEFT - 8, y=up + 4, text_anchor="end", opacity=0.75).text = _tick(y, part)
        _add(svg, "text", x=across, y=_BOTTOM + 18, text_anchor="middle", opacity=0.75).text = _tick(x, part)
    _add(svg, "text", x=(_LEFT + _RIGHT) / 2, y=_BOTTOM + 40, text_anchor="middle").text = x.label
    upright = f"translate(13 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
    _add(svg, "text", transform=upright, text_anchor="middle").text = y.label


def _draw_series(svg: Element, series: Series, number: int, x: Axis, y: Axis) -> None:
    colour = str(_pen(number)["stroke"])
    if series.line:
        places = dict.fromkeys("{},{}".format(*_place(point, x, y)) for point in series.line)
        _add(svg, "polyline", points=" ".join(places), fill="none", stroke_linejoin="round", **_pen(number))
    for mark in series.marks:
        if mark.interval:
            low, high = (_place((mark.x, end), x, y) for end in mark.interval)
            _rule(svg, low, high, stroke=colour, stroke_width=2, opacity=0.45)
        across, up = _place((mark.x, mark.y), x, y)
        _add(_add(svg, "circle", cx=across, cy=up, r=4.5, fill=colour), "title").text = mark.note


def _place(point: Point, x: Axis, y: Axis) -> Point:
    across = _LEFT + (_RIGHT - _LEFT) * min(point[0] / x.top, 1)
    up = _BOTTOM - (_BOTTOM - _TOP) * min(point[1] / y.top, 1)
    return round(across, 1), round(up, 1)


def _tick(axis: Axis, part: float) -> str:
    return f"{axis.top * part * 100:.4g}%" if axis.percent else f"{axis.top * part:.4g}"


def _pen(number: int) -> dict[str, object]:
    colour, dashes = _COLOURS[number % len(_COLOURS)], _DASHES[number % len(_DASHES)]
    return {"stroke": colour, "stroke_width": 2, "stroke_dasharray": dashes}


def _rule(svg: Element, start: Point, end: Point, stroke: str = "currentColor", **look: object) -> None:
    _add(svg, "line", x1=start[0], y1=start[1], x2=end[0], y2=end[1], stroke=stroke, **look)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return _set(SubElement(parent, tag), **attributes)


def _set(element: Element, **attributes: object) -> Element:
    element.attrib.update({name.replace("_", "-"): str(value) for name, value in attributes.items()})
    return element
