"""What every view is, and the one callback that keeps a page's views up to date."""

from __future__ import annotations

import logging
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import panel as pn

if TYPE_CHECKING:
    from netmc_studio.workspace import Workspace

# For a JSComponent with native controls: `_stylesheets = [THEME, "my_view.css"]`.
THEME = Path(__file__).with_name("theme.css").read_text(encoding="utf-8")
REFRESH_MILLISECONDS = 160

_PAGE = """{% extends base %}
{% block postamble %}
<link rel="icon" href="data:,">
<style>{{ theme | safe }}</style>
{% if cookie %}<script>document.cookie = {{ cookie | tojson }};</script>{% endif %}
{% endblock %}
{% block contents %}<div class="nm-page">{{ embed(roots.content) }}</div>{% endblock %}"""


class View:
    """Shows a workspace and sends it commands. A subclass sets `panel` in its `__init__`."""

    panel: pn.viewable.Viewable
    # The least time between calls of `show_run` while sampling. Raise it if a call is dear.
    seconds_between_refreshes = 0.0

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def show_setup(self) -> None:
        """Called once at first, and then after every edit, undo, redo or reset."""

    def show_run(self) -> None:
        """Called while the view is visible, when `workspace.run` has draws it has not shown."""

    def tick(self) -> None:
        """Called on every refresh while visible, for what changes by itself. Keep it cheap."""

    def close(self) -> None:
        """Called when the page has gone. Stop any thread that the view started."""


def is_written(name: str) -> bool:
    return find_spec(f"{__package__}.{name.partition('.')[0]}") is not None


def make_view(name: str, workspace: Workspace) -> View:
    """The view "module.Class" of this package. Its module is imported only now."""
    module, _, view_class = name.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), view_class)(workspace)


class Refresher:
    """Brings one page's `views` up to date: at once after an edit, and on a timer while sampling.

    A view that is left out of `views` for a while catches up when it returns.
    """

    def __init__(self, workspace: Workspace, views: list[View]) -> None:
        self.workspace = workspace
        self.views = views
        self.error = ""
        self._document = pn.state.curdoc
        self._setup_shown: dict[View, int] = {}
        self._run_shown: dict[View, tuple[int, float]] = {}
        self._refreshing = False

    def start(self) -> None:
        self.refresh()
        self.workspace.listeners.append(self._on_edit)
        self._timer = pn.state.add_periodic_callback(self._on_timer, REFRESH_MILLISECONDS)

    def stop(self) -> None:
        self._timer.stop()
        self.workspace.listeners.remove(self._on_edit)

    def refresh(self) -> None:
        if self._refreshing:
            return
        self._refreshing = True
        try:
            with pn.io.hold(self._document):
                for view in self.views:
                    self._update(view)
        finally:
            self._refreshing = False

    def _on_timer(self) -> None:
        # The server keeps a closed page's session for some seconds, and nobody sees it.
        context = self._document and self._document.session_context
        if not context or context.session.connection_count:
            self.refresh()

    def _on_edit(self) -> None:
        # An edit from another page of the same visitor waits for this page's own timer.
        if pn.state.curdoc is self._document:
            self.refresh()

    def _update(self, view: View) -> None:
        workspace = self.workspace
        try:
            if self._setup_shown.get(view) != workspace.revision:
                self._setup_shown[view] = workspace.revision
                self._run_shown.pop(view, None)
                view.show_setup()
            view.tick()
            if not workspace.started:
                return
            iteration, shown_at = self._run_shown.get(view, (0, -float("inf")))
            due = time.monotonic() - shown_at >= view.seconds_between_refreshes
            if iteration != workspace.run.iteration and (due or not workspace.runner.playing):
                self._run_shown[view] = (workspace.run.iteration, time.monotonic())
                view.show_run()
        except Exception as error:  # One broken view must not freeze the others, or Pause.
            logging.getLogger(__name__).exception("%s failed", type(view).__name__)
            self.error = f"{type(view).__name__} could not be drawn: {error}"


def as_page(content: pn.viewable.Viewable, cookie: str = "") -> pn.Template:
    """A whole browser page, with the theme, that `content` fills."""
    page = pn.Template(_PAGE)
    page.add_variable("theme", THEME)
    page.add_variable("cookie", cookie)
    page.add_panel("content", content)
    return page
