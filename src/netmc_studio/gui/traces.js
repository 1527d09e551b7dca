// Python works out ranges, ticks and bins; this only paints them, and reports what the user does.

const HISTOGRAM_SHARE = 0.2;

export function render({ model, el }) {
  el.classList.add("traces");
  el.innerHTML = `
    <div class="plots"></div>
    <footer>
      <form>
        <select aria-label="Weight to trace"></select><span></span><button>Add trace</button>
      </form>
      <span id="problem" class="error" role="alert"></span>
      <span id="note" class="muted"></span>
      <label title="Shaded, and left out of every result. Drag its edge on any trace">Burn-in
        <input type="number" min="0"></label>
      <button id="automatic" title="Choose the burn-in automatically">Auto</button>
    </footer>`;
  const find = (selector) => el.querySelector(selector);
  const grid = find(".plots");
  const burnIn = find("label input");
  let frame = null;
  let dragged = null; // the burn-in under the pointer, until Python has it
  let request = 0;

  const paintAll = () => {
    request = 0;
    const style = getComputedStyle(grid);
    const theme = (name) => style.getPropertyValue(`--nm-${name}`);
    const look = { em: parseFloat(style.fontSize), font: style.fontFamily, theme, model };
    const view = grid.getBoundingClientRect();
    const visible = [...grid.querySelectorAll("canvas")]
      .map((canvas, index) => [canvas, canvas.getBoundingClientRect(), frame?.plots[index]])
      .filter(([, box]) => box.width && box.bottom > view.top && box.top < view.bottom);
    for (const [canvas, box, plot] of visible) {
      canvas.area = paint(canvas, box, look, frame, plot, dragged ?? frame?.burnIn);
      canvas.parentNode.querySelector(".mean").textContent = plot?.mean ?? "";
    }
  };
  const repaint = () => (request ||= requestAnimationFrame(paintAll));

  const dragBurnIn = (canvas) => {
    const under = ({ offsetX }) => {
      const at = Math.round((frame.last * (offsetX - canvas.area.left)) / canvas.area.width);
      return Math.max(0, Math.min(frame.last - 1, at));
    };
    const nearEdge = (event) =>
      frame && Math.abs(under(event) - frame.burnIn) <= 0.5 + (8 * frame.last) / canvas.area.width;
    canvas.onpointerdown = (event) => nearEdge(event) && canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) {
        burnIn.value = dragged = under(event);
        repaint();
      } else if (frame) {
        canvas.style.cursor = nearEdge(event) ? "ew-resize" : "";
        const change = frame.marks.findLast(([at]) => at <= under(event));
        canvas.title = change ? `From ${change[0]}: ${change[1]}` : "";
      }
    };
    canvas.onlostpointercapture = () => {
      if (dragged !== null) model.send_msg(["burn-in", (frame.burnIn = dragged)]);
      dragged = null;
    };
  };

  const arrange = () => {
    const { clientWidth: width, clientHeight: height, childElementCount: count } = grid;
    const em = parseFloat(getComputedStyle(grid).fontSize);
    // The number of columns that gives the largest plots about twice as wide as high.
    const size = (columns) => Math.min(width / columns, (2 * height) / Math.ceil(count / columns));
    let best = 1;
    for (let columns = 2; columns <= width / (13 * em); columns++) {
      if (size(columns) > size(best)) best = columns;
    }
    grid.style.gridTemplateColumns = `repeat(${best}, minmax(0, 1fr))`;
    repaint();
  };

  const showTitles = () => {
    grid.replaceChildren(...model.titles.map(([title, name, picked], index) => {
      const figure = document.createElement("figure");
      figure.innerHTML = `
        <figcaption><b></b><span class="mean muted" title="The mean after burn-in"></span>
          <button class="quiet">×</button></figcaption><canvas role="img"></canvas>`;
      const [heading, remove, canvas] = figure.querySelectorAll("b, button, canvas");
      heading.textContent = title;
      heading.title = `${title} (${name})`;
      canvas.ariaLabel = `${title}: trace and histogram`;
      remove.hidden = !picked;
      remove.ariaLabel = `Remove ${title}`;
      remove.onclick = () => model.send_msg(["remove", index]);
      dragBurnIn(canvas);
      return figure;
    }));
    grid.scrollTop = 0;
    arrange();
  };

  const showFrame = () => {
    frame = JSON.parse(model.frame);
    find("#note").textContent = frame?.note ?? "";
    burnIn.disabled = find("#automatic").disabled = !frame;
    if (!burnIn.matches(":focus") && dragged === null) burnIn.value = frame?.burnIn ?? "";
    repaint();
  };

  burnIn.onchange = () => model.send_msg(["burn-in", burnIn.value ? burnIn.valueAsNumber : null]);
  find("#automatic").onclick = () => model.send_msg(["burn-in", null]);
  grid.onscroll = repaint;
  const resizing = new ResizeObserver(arrange);
  resizing.observe(grid);
  window.addEventListener("nm-restyle", arrange);
  model.on("remove", () => {
    resizing.disconnect();
    window.removeEventListener("nm-restyle", arrange);
  });
  model.on("problem", () => (find("#problem").textContent = model.problem));
  model.on("titles", showTitles);
  model.on("frame", showFrame);
  offerPicks(model, find("form"));
  showTitles();
  showFrame();
}

function offerPicks(model, form) {
  const [select, units] = form.children;
  select.onchange = () => {
    const [, axes] = model.families[select.selectedIndex] ?? [, []];
    units.replaceChildren(...axes.map(([label, max]) => Object.assign(
      document.createElement("input"),
      { type: "number", min: 1, max, value: 1, required: true, title: `${label}: 1 to ${max}` },
    )));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const numbers = [...units.children].map((input) => input.valueAsNumber);
    model.send_msg(["add", [select.selectedIndex, ...numbers]]);
  };
  const show = () => {
    select.replaceChildren(...model.families.map(([title]) => new Option(title)));
    select.onchange();
  };
  model.on("families", show);
  show();
}

function paint(canvas, box, { em, font, theme, model }, frame, plot, burnIn) {
  const [pixelsWide, pixelsHigh] = [box.width, box.height].map((n) => Math.round(n * devicePixelRatio));
  if (canvas.width !== pixelsWide || canvas.height !== pixelsHigh) {
    Object.assign(canvas, { width: pixelsWide, height: pixelsHigh });
  }
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `${0.77 * em}px ${font}`;
  const labels = plot?.ticks.map(([, label]) => pen.measureText(label).width + 5) ?? [];
  const left = Math.max(2.3 * em, ...labels);
  const barsWidth = HISTOGRAM_SHARE * (box.width - left);
  const [width, top, bottom] = [box.width - left - barsWidth - 3, 0.35 * em, box.height - em];
  const x = (iteration) => left + (width * iteration) / frame.last;
  const y = (height) => bottom - ((bottom - top) * height) / model.resolution;
  const fill = (colour, alpha, ...rectangle) => {
    Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
    pen.fillRect(...rectangle);
    pen.globalAlpha = 1;
  };
  const write = (text, textAlign, ...at) => {
    Object.assign(pen, { fillStyle: theme("muted"), textAlign, textBaseline: "middle" });
    pen.fillText(text, ...at);
  };
  const colour = (chain) => model.colours[chain % model.colours.length];

  fill(theme("bg"), 0.5, left, top, width, bottom - top);
  if (!plot) return { left, width };
  for (const [height, label] of plot.ticks) {
    fill(theme("border"), 0.7, left, Math.round(y(height)), width, 1);
    write(label, "right", left - 4, y(height));
  }
  for (const tick of frame.ticks.filter((tick) => tick <= frame.last)) {
    const label = tick.toLocaleString("en", { notation: "compact" });
    write(label, "center", x(tick), bottom + 0.6 * em);
  }
  plot.bars[0].forEach((_, bin, { length }) => {
    const thickness = (bottom - top) / length;
    let start = left + width + 3;
    plot.bars.forEach((bars, chain) => {
      const size = (barsWidth * bars[bin]) / model.resolution;
      fill(colour(chain), 0.85, start, bottom - (bin + 1) * thickness, size, 0.85 * thickness);
      start += size;
    });
  });

  pen.save();
  pen.rect(left - 2, top, width + 4, bottom - top);
  pen.clip();
  // Lines one pixel wide are painted several times faster than thicker ones.
  Object.assign(pen, { globalAlpha: 0.85, lineWidth: box.height > 12 * em ? 1.4 : 1 / devicePixelRatio });
  plot.lines.forEach((line, chain) => {
    const points = line.map((height, point) => [left + (width * plot.across[point]) / model.resolution, y(height)]);
    pen.strokeStyle = pen.fillStyle = colour(chain);
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
    if (points.length < 30) for (const [across, up] of points) pen.fillRect(across - 1.5, up - 1.5, 3, 3);
  });
  pen.restore();

  const edge = x(Math.min(burnIn, frame.last));
  fill(theme("border"), 0.55, left, top, edge - left, bottom - top);
  fill(theme("muted"), 0.8, edge - 0.5, top, 1, bottom - top);
  fill(theme("muted"), 1, edge - 2.5, top - 2, 5, 0.8 * em);
  pen.setLineDash([3, 2]);
  pen.strokeStyle = theme("text");
  for (const [iteration] of frame.marks) pen.strokeRect(x(iteration), top, 0, bottom - top);
  return { left, width };
}
