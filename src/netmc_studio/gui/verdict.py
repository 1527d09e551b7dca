"""The verdict in the top bar, with its reasons a click away."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

import param
from panel.custom import JSComponent

from netmc_studio.gui.verdict_work import Judge
from netmc_studio.gui.view import THEME, View, read_assets

if TYPE_CHECKING:
    from netmc_studio.analysis.diagnosis import Diagnosis
    from netmc_studio.workspace import Workspace

VERDICT_SCRIPT = read_assets("network_dom.js", "verdict_reasons.js")


class VerdictButton(JSComponent):
    verdict = param.Dict({})

    _esm = VERDICT_SCRIPT + read_assets("verdict.js")
    _stylesheets: ClassVar[list[str]] = [THEME, "verdict.css"]


class VerdictBadge(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._judge = Judge.of(workspace)
        self.panel = self._button = VerdictButton(sizing_mode="stretch_width", margin=0)
        self._button.on_msg(self._run_until_converged)

    def tick(self) -> None:
        self._button.verdict = verdict_state(self.workspace, self._judge.diagnosis())

    def close(self) -> None:
        self._judge.close()

    def _run_until_converged(self, _message: object) -> None:
        self._judge.toggle_running_until_converged()
        self.tick()


def verdict_state(workspace: Workspace, found: Diagnosis | None) -> dict[str, Any]:
    """What verdict_reasons.js shows."""
    state = {"until": Judge.of(workspace).is_running_until_converged}
    if found is None:
        words = "Judging…" if workspace.started else "No draws"
        reason = "Once there are draws, this says whether to trust them."
        return state | {"kind": "none", "words": words, "figures": [], "reasons": [reason]}
    figures = [] if math.isnan(found.rhat) else [f"R-hat {rhat_text(found.rhat)}"]
    figures += [f"ESS {int(found.ess):,}"] * (found.ess > 0)
    return state | {
        "kind": verdict_kind(found),
        "words": verdict_words(found),
        "figures": figures,
        "reasons": found.reasons,
        "iteration": found.iteration,
    }


def verdict_kind(found: Diagnosis) -> str:
    return "qualified" if found.caveat else found.verdict.replace(" ", "-")


def verdict_words(found: Diagnosis) -> str:
    return found.verdict.capitalize() + f" ({found.caveat})" * bool(found.caveat)


def rhat_text(rhat: float) -> str:
    if math.isnan(rhat):
        return "–"
    return f"{rhat:.3f}" if rhat < 1.1 else f"{rhat:.2f}" if rhat < 10 else "> 10"
