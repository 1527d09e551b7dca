// What opens over the composer: the palette, the value picker and the options.

// Above the anchor if there is room, so that the blocks stay in view.
function placeBeside(menu, anchor, preferBelow = false) {
  const gap = 4;
  const box = anchor.getBoundingClientRect();
  menu.style.left = menu.style.top = "0";
  const { width, height } = menu.getBoundingClientRect();
  const [above, below] = [box.top - height - gap, box.bottom + gap];
  const goesBelow = preferBelow ? below + height < innerHeight : above < 0;
  const within = (start, size, room) => Math.max(gap, Math.min(start, room - size - gap));
  menu.style.left = `${within(box.left, width, innerWidth)}px`;
  menu.style.top = `${within(goesBelow ? below : above, height, innerHeight)}px`;
}

function attachMenu(button, label, ...content) {
  const menu = make("div", { class: "menu", popover: "auto", role: "dialog", "aria-label": label });
  menu.append(...content);
  button.popoverTargetElement = menu;
  menu.addEventListener("toggle", ({ newState }) => {
    if (newState === "open") placeBeside(menu, button);
    menu.classList.toggle("placed", newState === "open");
  });
  return menu;
}

function addBlock(ui, name, slot) {
  const { auto, blocks } = ui.model.tree;
  const path = slot ?? ui.nextPlace ?? [auto ? 0 : blocks.length];
  ui.selected = path;
  ui.nextPlace = ui.operations[name].hasBody ? [...path, 0] : pathAfter(path);
  ui.send("add", { path, name });
}

function makePalette(ui) {
  const usage = make("div", { class: "code" });
  const help = make("div", { class: "muted" });
  const say = (first, second) => ([usage.textContent, help.textContent] = [first, second]);
  const hint = () => say("", "Click a block to add it, or drag it into place. ≈ marks inexact ones.");
  const chip = ([name, operation]) => {
    const label = operation.exact ? name : `${name} (inexact)`;
    const button = make("button", { "aria-label": `Add ${label}` }, name, inexactMark(operation));
    button.onclick = (event) => (event.detail && button.wasDragged) || addBlock(ui, name);
    button.onpointerenter = button.onfocus = () => say(operation.usage, helpFor(name, operation));
    makeDraggable(ui, button, name, { drop: (slot) => addBlock(ui, name, slot) });
    return button;
  };
  const families = Map.groupBy(Object.entries(ui.operations), ([, each]) => each.family);
  const sections = [...families].flatMap(([family, members]) => [
    make("span", { class: "family muted" }, family),
    make("div", { class: "chips", style: familyColour(ui, family) }, members.map(chip)),
  ]);
  hint();
  const grid = make("div", { class: "palette", onpointerleave: hint }, sections);
  return attachMenu(ui.addButton, "Palette", grid, make("div", { class: "about" }, usage, help));
}

function openPicker(ui, input, argument, set) {
  const negative = input.value.startsWith("-");
  const choice = (label, text) => {
    const button = make("button", { tabindex: -1, "aria-pressed": `${text === input.value}` }, label);
    button.onclick = () => {
      set(text);
      input.blur();
    };
    return button;
  };
  const signed = (text) => (negative && Number(text) ? `-${text}` : text);
  const opposite = negative ? input.value.slice(1) : `-${input.value}`;
  ui.picker.replaceChildren(
    make("div", { class: "muted" }, argument.help),
    make(
      "div",
      { class: "values" },
      argument.offered.map(signed).map((text) => choice(text, text)),
      argument.signed && Number(input.value) !== 0 && choice("±", opposite),
      argument.optional && choice("default", ""),
    ),
  );
  ui.picker.showPopover();
  placeBeside(ui.picker, input, true);
}

function makePicker() {
  const picker = make("div", {
    class: "menu picker placed",
    popover: "manual",
    role: "group",
    "aria-label": "Values",
  });
  // The field keeps the focus, whose loss closes the picker.
  picker.onpointerdown = (event) => event.preventDefault();
  return picker;
}

function makeIntegrator(ui) {
  const methods = ui.model.choices.integrators;
  const choose = (label, options) =>
    make("select", { "aria-label": label }, options.map(([value, text]) => new Option(text, value)));
  const number = (label, step) => make("input", { type: "number", step, "aria-label": label });
  const controls = {
    method: choose("Integrator", Object.keys(methods).map((name) => [name, name])),
    order: choose("Order", [["sym", "symmetric"], ["", "forward"], ["rev", "reversed"]]),
    first: choose("First move", [["p", "momentum first"], ["q", "weights first"]]),
    approximations: number("Approximations", 1),
    a2: number("a2", 0.05),
  };
  const parts = Object.entries(controls).map(([field, control]) => {
    const numeric = control.type === "number";
    control.onchange = () => {
      const value = numeric ? Number(control.value) : control.value;
      ui.send("set_integrator", { path: [], field, value });
    };
    return make("label", {}, numeric && make("span", { class: "muted" }, `${field} `), control);
  });
  const show = () => {
    const { trajectory, auto } = ui.model.tree;
    const { method } = trajectory;
    const own = { leapfrog: "approximations", gen2: "a2" }[method];
    for (const [field, control] of Object.entries(controls)) {
      control.parentNode.hidden = !["method", own, ...methods[method]].includes(field);
      control.disabled = auto;
      control.value = trajectory[field] ?? "";
    }
  };
  return { node: make("div", { class: "chips" }, parts), show };
}

function makeOptions(ui, button) {
  const integrator = makeIntegrator(ui);
  const schedule = make("input", {
    class: "code",
    "aria-label": "Tempering schedule",
    placeholder: "none",
    spellcheck: "false",
    onchange: () => ui.send("schedule", { text: schedule.value }),
  });
  const coupled = make("input", { type: "checkbox", role: "switch", "aria-label": "Coupled chains" });
  coupled.onchange = () => ui.send("couple", { on: coupled.checked });
  const problem = make("div", { class: "problem", role: "alert" });
  const option = (title, control, help) => [
    make("b", {}, title),
    make("div", {}, control, make("div", { class: "muted" }, help)),
  ];
  const grid = make(
    "div",
    { class: "options" },
    option("Integrator", integrator.node, "How trajectories are followed. Auto chooses its own."),
    option("Tempering", schedule, "Inverse temperatures below 1. 0.1:10 is ten of them, from 0.1 up."),
    option("Coupled", coupled, "Chains share their random numbers, so they can meet exactly."),
  );
  const menu = attachMenu(button, "Options", grid, problem);
  let shownSchedule;
  const show = () => {
    const { setup, tree } = ui.model;
    integrator.show();
    coupled.checked = setup.coupled;
    if (setup.schedule !== shownSchedule) schedule.value = shownSchedule = setup.schedule;
    const { method } = tree.trajectory;
    const inUse = [method !== "leapfrog" && method, setup.schedule && "tempered", setup.coupled && "coupled"];
    button.textContent = inUse.filter(Boolean).join(", ") || "Options";
    button.classList.toggle("in-use", inUse.some(Boolean));
  };
  const report = (action, text) => {
    problem.textContent = text;
    if (action === "schedule") schedule.setAttribute("aria-invalid", Boolean(text));
    if (menu.matches(":popover-open")) placeBeside(menu, button);
    return menu.matches(":popover-open");
  };
  return { menu, show, report };
}
