"""The templates of self-contained pages."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from gate.evaluation import tables


def page_templates(*packages: str) -> Environment:
    """The templates of these packages, which can use the evaluation's frame, parts and style."""
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "gate.evaluation")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": tables.percent, "decimal": tables.decimal, "interval": tables.interval}
    return pages
