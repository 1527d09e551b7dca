"""A kernel network's pictures: the kernels over the data, the fit, the trace, and predictions."""

from collections.abc import Hashable

import param

from netmc_studio.analysis.samples import Sample
from netmc_studio.errors import InputError
from netmc_studio.gui.chart_board import ChartBoard
from netmc_studio.gui.charts import number_text
from netmc_studio.gui.fitted_predict_view import FittedPredictView
from netmc_studio.gui.kernel_charts import Plane, trace_chart
from netmc_studio.gui.scores_text import SCORES, score_text
from netmc_studio.gui.view import View, read_assets
from netmc_studio.mlnet.learnt import Learnt
from netmc_studio.workspace import Workspace

ACROSS, UP = "Input across", "Input up"
MOST_CASES_SCORED = 10_000


class KernelBoard(ChartBoard):
    aspect = param.Number(2.0, bounds=(0, None), doc="Width over height, inside the axes")

    _esm = ChartBoard._esm + read_assets("kernel_board.js")


class _BoardView(View):
    """Draws what the network has learnt, or says why it cannot start."""

    def __init__(self, workspace: Workspace, board: ChartBoard) -> None:
        super().__init__(workspace)
        self.panel = self.board = board
        self._planed: tuple[Hashable, Plane] | None = None
        board.param.watch(self._repick, "picked")

    def draw(self, learnt: Learnt) -> None:
        raise NotImplementedError

    def show_setup(self) -> None:
        self.show_run()

    def show_run(self) -> None:
        run = self.workspace.kernel_run
        if learnt := run.learnt:
            self.draw(learnt)
        else:
            self._planed = None
            self.board.show([])
            self.board.param.update(figures=[], pickers=[], note=run.setup.obstacle)

    def _repick(self, _event: object) -> None:
        if self._planed:
            self.show_run()

    def plane(self, learnt: Learnt) -> Plane:
        data, choice = learnt.samples.data, self.board.choice
        if self._planed and self._planed[0] == (data, choice(ACROSS), choice(UP)):
            return self._planed[1]
        self._planed = None  # so that new options do not count as the user's pick
        names = data.encoded_names * (data.n_inputs > 2)
        self.board.offer({ACROSS: names})
        others = [index for index in range(data.n_inputs) if index != choice(ACROSS)]
        self.board.offer({ACROSS: names, UP: [names[index] for index in others if names]})
        plane = Plane(data, (choice(ACROSS), *others[choice(UP) :][:1]))
        self._planed = (data, choice(ACROSS), choice(UP)), plane
        return plane


class KernelsView(_BoardView):
    board: KernelBoard

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, KernelBoard(subject="kernels"))
        self.board.param.watch(lambda _event: self.show_run(), "aspect")
        self.board.on_msg(lambda message: self._toggle(message.data))

    def draw(self, learnt: Learnt) -> None:
        setup, plane = self.workspace.kernel_run.setup, self.plane(learnt)
        self.board.show([plane.kernel_chart(learnt, setup.samples.enabled, self.board.aspect)])
        disabled = [["Disabled", f"{len(setup.disabled):,}", "Cases that move no kernel"]]
        some = f" Showing {plane.train}." * (len(plane.train) < plane.train.total)
        note = f"Click a point to disable or enable it.{some}"
        self.board.param.update(figures=disabled if setup.disabled else [], note=note)

    def _toggle(self, point: int) -> None:
        if not self._planed or point not in range(len(rows := self._planed[1].train.rows)):
            return
        disabled = {*self.workspace.kernel_run.setup.disabled} ^ {int(rows[int(point)])}
        try:
            self.workspace.edit(disabled=tuple(sorted(disabled)))
        except InputError as error:
            self.board.note = str(error)


class KernelFitView(_BoardView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, ChartBoard(subject="fit"))

    def draw(self, learnt: Learnt) -> None:
        self.board.show([self.plane(learnt).surface_chart(learnt)])
        sample = Sample.held_out(learnt.samples.data, "class", MOST_CASES_SCORED)
        scores, about = (
            learnt.scores(sample.inputs, sample.targets),
            "≈ " * (len(sample) < sample.total),
        )
        labels = {"error_rate": f"{sample.role.capitalize()} error rate", "log_prob": "log prob."}
        figures = [
            [label, about + score_text(name, scores[name]), f"{SCORES[name][1]}. From {sample}."]
            for name, label in labels.items()
        ]
        self.board.param.update(figures=figures, note="")


class KernelTraceView(_BoardView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, ChartBoard(subject="log likelihood"))

    def draw(self, learnt: Learnt) -> None:
        self.board.show([trace_chart(learnt)] if learnt.cycles else [])
        meaning = "The mean log density of an enabled case under its own class's kernels"
        self.board.figures = [
            ["Log likelihood", number_text(value, 4), meaning] for value in learnt.records[-1:, 0]
        ]

    def tick(self) -> None:
        run = self.workspace.kernel_run
        waiting = "Press Run. Each iteration is one cycle through the enabled cases."
        self.board.note = run.net.diverged or ("" if run.iteration else waiting)


class KernelPredictView(FittedPredictView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, lambda: workspace.kernel_run.learnt)
