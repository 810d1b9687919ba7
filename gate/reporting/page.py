"""The HTML report: one file, with no script and nothing to fetch."""

from gate.evaluation.pages import page_templates
from gate.reporting import tables
from gate.reporting.model import Report


def render_page(report: Report) -> str:
    """The whole page."""
    return page_templates("gate.reporting").get_template("traffic.html").render(report=report, words=tables)
