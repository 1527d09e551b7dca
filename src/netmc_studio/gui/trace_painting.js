// Python works out ranges, ticks and bins; this only paints them.

const HISTOGRAM_SHARE = 0.2;
const PICTURE = { width: 800, height: 360, margin: 16, em: 17, density: 2 };

function lookOf(element, model) {
  const style = getComputedStyle(element);
  const colours = {};
  const theme = (name) => (colours[name] ??= style.getPropertyValue(`--nm-${name}`));
  return { em: parseFloat(style.fontSize), font: style.fontFamily, theme, model, density: devicePixelRatio };
}

// Downloads one plot as a PNG file, with its title, at a size that suits a slide.
function savePicture(title, name, look, frame, plot) {
  const { margin, em, density } = PICTURE;
  const [inner, whole] = [0, 1].map(() => document.createElement("canvas"));
  const { left, width } = paint(inner, PICTURE, { ...look, em, density }, frame, plot, frame.burnIn);
  const [wide, high] = [PICTURE.width + 2 * margin, PICTURE.height + 2 * margin + 3 * em];
  Object.assign(whole, { width: wide * density, height: high * density });
  const pen = whole.getContext("2d");
  pen.scale(density, density);
  pen.fillStyle = look.theme("surface");
  pen.fillRect(0, 0, wide, high);
  pen.drawImage(inner, margin, margin + 1.6 * em, PICTURE.width, PICTURE.height);
  Object.assign(pen, { fillStyle: look.theme("text"), font: `600 ${em}px ${look.font}` });
  pen.fillText(title, margin + left, margin + em);
  Object.assign(pen, { fillStyle: look.theme("muted"), font: `${0.85 * em}px ${look.font}`, textAlign: "center" });
  pen.fillText("Iteration", margin + left + width / 2, high - margin);
  Object.assign(document.createElement("a"), { href: whole.toDataURL(), download: `${name}.png` }).click();
}

function paint(canvas, box, { em, font, theme, model, density }, frame, plot, burnIn) {
  const [pixelsWide, pixelsHigh] = [box.width, box.height].map((n) => Math.round(n * density));
  if (canvas.width !== pixelsWide || canvas.height !== pixelsHigh) {
    Object.assign(canvas, { width: pixelsWide, height: pixelsHigh });
  }
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(density, density);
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
    plot.bars.forEach((bars, line) => {
      const size = (barsWidth * bars[bin]) / model.resolution;
      fill(colour(plot.chains[line]), 0.85, start, bottom - (bin + 1) * thickness, size, 0.85 * thickness);
      start += size;
    });
  });

  pen.save();
  pen.rect(left - 2, top, width + 4, bottom - top);
  pen.clip();
  // Lines one pixel wide are painted several times faster than thicker ones.
  Object.assign(pen, { globalAlpha: 0.85, lineWidth: box.height > 12 * em ? 1.4 : 1 / density });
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
