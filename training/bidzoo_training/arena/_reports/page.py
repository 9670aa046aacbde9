"""A result as one HTML page."""

import base64
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from bidzoo_training.arena._reports.figures import Chart, render, style_rows
from bidzoo_training.arena._results.report import Report


def page(report: Report) -> str:
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    jinja = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return jinja.from_string(source).render(
        title=report._title(),
        conclusion=report._conclusion(),
        cautions=report._cautions() + report._background.warnings,
        games=f"{report.games:,}",
        charts=_image([report._charts()], report._row_height()),
        tables=report._tables(),
        style_charts=_image(style_rows(report._background.style)),
        style_tables=report._style_tables(),
        origin=report.provenance,
    )


def _image(rows: Sequence[Sequence[Chart]], first_height: float = 0) -> str | None:
    """An SVG for an `img`, where it runs no script and the browser's fonts can show any name."""
    if not rows:
        return None
    image = render(rows, "svg", first_height=first_height)
    return f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
