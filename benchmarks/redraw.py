"""Time from an edit in the whole app to its redraw, for a small network and a large one.

    python benchmarks/redraw.py

It starts the real command on a table and drives it in Chromium. Each time is taken inside the
page, from the event until the frame after the change is drawn. The target for a drag is 150 ms.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from app_process import running_app
from playwright.sync_api import Locator, Page, sync_playwright

SHAPES = [(1, 8), (2, 16), (200, 500)]  # inputs and hidden units
REPEATS = 10

# Resolves with the time from the next such event until `watched` has changed and been drawn.
WATCH = """(watched, kind) => {
  const shown = () =>
    watched.value ?? watched.querySelector("canvas")?.toDataURL() ?? watched.innerHTML;
  const frame = () => new Promise(requestAnimationFrame);
  const before = shown();
  window.taken = new Promise((resolve) => addEventListener(kind, async ({ timeStamp }) => {
    while (shown() === before) await frame();
    await frame();
    resolve(performance.now() - timeStamp);
  }, { once: true, capture: true }));
}"""


def time_clicks(page: Page, watched: Locator, control: Locator) -> list[float]:
    times = []
    for _ in range(REPEATS):
        watched.evaluate(WATCH, "click")
        control.click()
        times.append(page.evaluate("taken"))
        page.wait_for_timeout(250)
    return times


def time_drag(page: Page) -> list[float]:
    picture = page.get_by_role("img", name="Functions drawn from the prior")
    page.get_by_role("slider", name="Centre").hover()
    plot = page.get_by_role("img", name="Prior density").bounding_box()
    page.mouse.down()
    times = []
    for share in np.linspace(0.05, 0.95, REPEATS):
        picture.evaluate(WATCH, "pointermove")
        page.mouse.move(plot["x"] + share * plot["width"], plot["y"])
        times.append(page.evaluate("taken"))
    page.mouse.up()
    return times


def measure(page: Page, inputs: int, units: int) -> None:
    network = page.get_by_role("textbox", name="Network", exact=True)
    network.fill(f"{inputs} {units} 1 / ih=x1:2:2 bh=0.5:2 ho=x1:2 bo=1")
    network.press("Enter")
    page.get_by_role("combobox", name="Presets").select_option(label="Standard HMC")
    page.wait_for_timeout(2000)
    grow = page.get_by_role("button", name="Add a unit to hidden layer")
    switch = page.get_by_role("switch", name="Use heatbath")
    updates = page.get_by_role("textbox", name="Updates", exact=True)
    for name, times in {
        "add a unit": time_clicks(page, network, grow),
        "drag a prior": time_drag(page),
        "switch a block": time_clicks(page, updates, switch),
    }.items():
        shape, median = f"{inputs}-{units}-1", statistics.median(times)
        print(f"{shape:10} {name:15} {median:4.0f} ms median, {max(times):.0f} ms at worst")


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for inputs, units in SHAPES:
            table = Path(folder, f"{inputs}.csv")
            values = np.random.default_rng(0).normal(size=(200, inputs + 1))
            pd.DataFrame(values).add_prefix("x").to_csv(table, index=False)
            with running_app(table) as (address, _):
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                page.goto(address)
                measure(page, inputs, units)
                page.close()


if __name__ == "__main__":
    main()
