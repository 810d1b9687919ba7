from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

from tests.support.requests import ESCALATED, RELEASED


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), set(), ""
        self.feed(Path("report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_it_has_both_charts_and_each_kind_of_mistake_with_its_evidence(evaluate):
    rows = [
        RELEASED | {"id": "slipped-out", "grounded": False},
        ESCALATED | {"id": "false-alarm", "grounded": True},
        ESCALATED | {"id": "too-loud", "grounded": False, "expected_decision": "hold"},
        RELEASED | {"id": "no-mistake", "grounded": True},
    ]
    evaluate(rows, "--html", "report.html")
    page = Page()
    mistakes = page.text.partition("Worst mistakes")[2]
    order = ["Bad answers", "slipped-out", "Good answers", "false-alarm", "30 days", "Other", "too-loud"]
    assert sorted(order, key=mistakes.index) == order
    assert "[policy-4] Refunds are accepted within 14 days." in mistakes
    assert "no-mistake" not in mistakes
    assert (page.tags["svg"], page.tags["polyline"]) == (2, 2)


def test_users_text_stays_text_and_the_page_fetches_nothing(evaluate):
    sly = '"><img src=x onerror=alert(1)>{{ 7*7 }}'
    row = {
        "id": sly,
        "query": sly,
        "answer": f"Cats purr {sly}",
        "passages": [{"id": sly, "text": sly}],
        sly: sly,
    }
    rows = [row | {"grounded": label, "generator": {"prompt_version": f"{sly}{label}"}} for label in (0, 1)]
    evaluate(rows, "--html", "report.html", "--by", sly, "--max-false-release", 0)
    page = Page()
    assert f"Cats purr {sly}" in page.text
    assert not {"img", "script", "link"} & set(page.tags)
    assert not {"src", "href", "onerror", "style"} & page.attributes


def test_a_comparison_with_no_labels_shows_the_cases_and_no_accuracy(evaluate):
    rows = [
        one | {"id": "a", "generator": {"prompt_version": one["answer"]}} for one in (RELEASED, ESCALATED)
    ]
    evaluate(rows, "--html", "report.html")
    page = Page()
    assert "Case by case" in page.text
    assert (page.tags["svg"], "AUROC" in page.text) == (0, False)
