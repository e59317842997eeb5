"""The report as one self-contained HTML page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness import __version__
from harness.report.content import Content


def render(content: Content) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(**vars(content), version=__version__)
