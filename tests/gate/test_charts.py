from xml.etree.ElementTree import fromstring

from gate.charts import Axis, Mark, Series, share_axis, stacked_bars, xy_chart


def test_text_stays_text_and_nothing_needs_a_lax_content_security_policy():
    sly = '"><script>alert(1)</script>'
    series = [Series(sly, [(0, 0), (1, 1)], [Mark(0.5, 0.5, sly, (0.2, 0.8))]), Series("b")]
    svg = fromstring(xy_chart(sly, Axis(sly), Axis(sly), series, diagonal=True))
    assert {node.tag for node in svg.iter()} == {"svg", "line", "text", "polyline", "circle", "title"}
    assert not {name for node in svg.iter() for name in node.attrib} & {"style", "href"}
    assert [svg.get("aria-label"), *svg.itertext()].count(sly) == 5


def test_marks_are_placed_to_scale_and_kept_inside_the_axes():
    marks = [Mark(x, y, "") for x, y in [(0, 0), (0.5, 0.1), (1, 0.2), (1, 0.9)]]
    svg = fromstring(xy_chart("", Axis("x"), share_axis("y", 0.17), [Series("a", marks=marks)]))
    low, middle, high, over = (complex(float(c.get("cx")), float(c.get("cy"))) for c in svg.iter("circle"))
    assert (middle, over) == ((low + high) / 2, high)
    assert high.real > low.real and high.imag < low.imag


def test_bars_are_stacked_to_scale_and_each_layer_has_its_own_hatching():
    svg = fromstring(stacked_bars("", ["a", "b"], [("<x>", {"a": 30, "b": 10}), ("y", {})]))
    low, high = (rect for rect in svg.iter("rect") if rect.find("title") is not None)
    assert (low.findtext("title"), high.findtext("title")) == ("<x>: 30 a", "<x>: 10 b")
    assert float(low.get("height")) == 3 * float(high.get("height"))
    assert float(high.get("y")) + float(high.get("height")) == float(low.get("y"))
    assert len({path.get("d") for path in svg.iter("path")}) == 2
