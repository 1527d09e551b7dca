"""A run as one HTML page that needs no network: its verdict, fit, traces and model."""

from __future__ import annotations

import base64
import copy
import hashlib
from typing import TYPE_CHECKING

from jinja2 import Environment, StrictUndefined

from netmc_studio.gui import report_parts
from netmc_studio.gui.chart_board import ChartBoard
from netmc_studio.gui.view import THEME, read_assets

if TYPE_CHECKING:
    from netmc_studio.run import Run


def report(run: Run) -> str:
    """Write it to a file as UTF-8. It shows a sample of the run's cases."""

    run = copy.copy(run)  # it stands still, though another thread advances the original
    script = ChartBoard._esm + read_assets("report.js")
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    diagnosis = run.diagnose()
    return page.from_string(read_assets("report.html")).render(
        title=run.data.name if run.data else "The prior",
        run=run,
        diagnosis=diagnosis,
        quantities=report_parts.quantities(diagnosis),
        fit=report_parts.fit_boards(run),
        traces=report_parts.trace_boards(run),
        settings=report_parts.settings(run),
        groups=report_parts.groups(run),
        style=THEME + read_assets("chart_board.css", "report.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
