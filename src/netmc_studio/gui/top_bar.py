"""Undo and redo, Run, Step and Reset, the speed, and the count of iterations."""

from typing import ClassVar

import param
from panel.custom import JSComponent

from netmc_studio.gui.view import THEME, View
from netmc_studio.workspace import Workspace

SPEEDS = (1, 3, 10, 30, 100, 300, None)


class RunButtons(JSComponent):
    playing = param.Boolean()
    iteration = param.Integer()
    can_undo = param.Boolean()
    can_redo = param.Boolean()
    speeds = param.List([f"{speed} a second" if speed else "flat out" for speed in SPEEDS])
    speed = param.Integer(bounds=(0, len(SPEEDS) - 1), doc="An index into the speeds")

    _esm = "top_bar.js"
    _stylesheets: ClassVar[list[str]] = [THEME, "top_bar.css"]


class RunControls(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        runner = workspace.runner
        self._commands = {
            "toggle": lambda: runner.pause() if runner.playing else runner.play(),
            "step": runner.step,
            "reset": workspace.reset,
            "undo": workspace.undo,
            "redo": workspace.redo,
        }
        self.panel = self._buttons = RunButtons(speed=SPEEDS.index(runner.speed), margin=0)
        self._buttons.on_msg(self._obey)
        self._buttons.param.watch(
            lambda event: setattr(runner, "speed", SPEEDS[event.new]), "speed"
        )

    def tick(self) -> None:
        workspace = self.workspace
        self._buttons.param.update(
            playing=workspace.runner.playing,
            iteration=workspace.run.iteration if workspace.started else 0,
            can_undo=workspace.can_undo,
            can_redo=workspace.can_redo,
        )

    def _obey(self, message: param.parameterized.Event) -> None:
        self._commands[message.data]()
        self.tick()
