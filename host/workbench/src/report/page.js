// The page's lists and navigation. The address's fragment says what is open, so it can be shared.

const $ = (selector) => document.querySelector(selector);
const FUNCTIONS_LISTED = 300;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

async function part(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function duration(nanoseconds) {
  if (nanoseconds >= 1e9) return `${(nanoseconds / 1e9).toFixed(2)} s`;
  if (nanoseconds >= 1e6) return `${(nanoseconds / 1e6).toFixed(1)} ms`;
  return `${(nanoseconds / 1e3).toFixed(0)} µs`;
}

function row(label, figure, { share = 0, title = label, chosen = false, open } = {}) {
  const parts = [element("span", "", label), element("span", "", figure)];
  const made = element(open ? "button" : "div", chosen ? "row chosen" : "row", ...parts);
  made.style.setProperty("--share", `${100 * share}%`);
  Object.assign(made, { title, onclick: open });
  return made;
}

const place = () => new URLSearchParams(location.hash.slice(1));

function go(changes) {
  const next = place();
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) next.delete(key);
    else next.set(key, value);
  }
  location.hash = next;
}

function openFunction({ name, unit }) {
  go({ function: name, unit, version: null });
}

function listFunctions(index, current) {
  const wanted = $("#search").value.toLowerCase();
  const found = index.slowest.filter((entry) => entry.name.toLowerCase().includes(wanted));
  const rows = found.slice(0, FUNCTIONS_LISTED).map((entry) =>
    row(entry.name, duration(entry.nanoseconds), {
      share: entry.nanoseconds / index.slowest[0].nanoseconds,
      title: `${index.units[entry.unit].source}: ${entry.changes} changes, ${entry.remarks} remarks`,
      chosen: entry === current,
      open: () => openFunction(entry),
    }),
  );
  const more = found.length - rows.length;
  $("#functions").replaceChildren(...rows, ...(more ? [row(`and ${more} more`, "")] : []));
}

async function show(index) {
  const hash = location.hash;
  const unit = place().get("unit");
  const matches = (entry) => entry.name === place().get("function") && (!unit || entry.unit === +unit);
  const entry = index.functions.find(matches) ?? index.slowest[0];
  listFunctions(index, entry);
  $("#search").oninput = () => listFunctions(index, entry);
  if (!entry) return;

  const number = index.functions.indexOf(entry);
  entry.loaded ??= Promise.all([part(`history${number}`), part(`function${number}`)]);
  const [stored, details] = await entry.loaded;
  const history = { ...stored, lines: stored.lines.split("\n") };
  if (hash !== location.hash) return;
  const last = history.versions.length - 1;
  const version = Math.max(0, Math.min(last, +(place().get("version") ?? 1) || 0));
  const view = Object.hasOwn(VIEWS, place().get("view")) ? place().get("view") : "changes";

  $("#name").textContent = entry.name;
  for (const button of document.querySelectorAll("nav button")) {
    button.classList.toggle("chosen", button.dataset.view === view);
    button.onclick = () => go({ view: button.dataset.view });
  }
  const steps = history.versions.map(({ step, size }, position) => {
    const growth = position ? size - history.versions[position - 1].size : 0;
    const figure = growth ? `${growth > 0 ? "+" : "−"}${Math.abs(growth)} = ${size}` : `${size}`;
    return row(step.split("/").pop() || "input", figure, {
      title: step,
      chosen: position === version,
      open: () => go({ version: position }),
    });
  });
  $("#steps").replaceChildren(...steps);
  $("#steps").hidden = view === "source";
  steps[version].scrollIntoView({ block: "nearest" });
  $("#view").replaceChildren(...VIEWS[view](history, version, details));
  document.onkeydown = (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move || event.target === $("#search")) return;
    event.preventDefault();
    go({ version: Math.max(0, Math.min(last, version + move)) });
  };
}

async function start() {
  const index = await part("index");
  index.slowest = index.functions.toSorted((a, b) => b.nanoseconds - a.nanoseconds);
  const total = index.passes.reduce((sum, pass) => sum + pass.nanoseconds, 0);
  const failed = index.units.filter((unit) => unit.error).map((unit) => ` · ${unit.error}`);
  const files = index.units.length === 1 ? index.units[0].source : `${index.units.length} files`;
  const facts = [files, index.units[0].target, `${index.functions.length} functions`, duration(total)];
  $("#summary").textContent = facts.join(" · ") + failed.join("");
  const passes = index.passes.map((pass) =>
    row(pass.name, duration(pass.nanoseconds), {
      share: pass.nanoseconds / index.passes[0].nanoseconds,
      title: `${pass.runs} runs, ${pass.changes} changes, ${pass.growth} instructions`,
    }),
  );
  $("#passes").replaceChildren(...passes);
  onhashchange = () => show(index);
  await show(index);
  const timelines = await Promise.all(index.units.map((_, unit) => part(`timeline${unit}`)));
  showTimeline(index.units, timelines);
  document.body.dataset.ready = Math.round(performance.now());
}

start();
