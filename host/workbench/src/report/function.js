// The views of one function. Each gives the elements to show for one of its versions.

const CONTEXT_LINES = 4;
const BLOCK_LINES_SHOWN = 14;

function lineNumbers(history, version) {
  const stretches = history.versions[version].stretches;
  return stretches.flatMap(([start, length]) => Array.from({ length }, (_, i) => start + i));
}

const linesOf = (history, version) => lineNumbers(history, version).map((n) => history.lines[n]);

// Neighbouring lines of one kind share an element, which keeps long functions quick.
function listing(lines) {
  const made = element("pre", "");
  for (let start = 0, end = 0; start < lines.length; start = end) {
    const kind = lines[start][0];
    const alone = kind === "applied" || kind === "missed";
    do end++;
    while (!alone && lines[end]?.[0] === kind);
    made.append(element("div", kind, lines.slice(start, end).map((line) => line[1]).join("\n")));
  }
  return made;
}

// The positions of a longest run of lines that both versions have in the same order. The k-th copy
// of a line is paired only with copies near the k-th, which bounds the work by n log n.
function commonLines(before, after) {
  const positions = Map.groupBy(before.keys(), (position) => before[position]);
  const seen = new Map();
  const chains = [];
  after.forEach((line, right) => {
    const copy = seen.get(line) ?? 0;
    seen.set(line, copy + 1);
    for (const left of positions.get(line)?.slice(Math.max(0, copy - 16), copy + 16).reverse() ?? []) {
      let [low, high] = [0, chains.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (chains[middle].left < left) low = middle + 1;
        else high = middle;
      }
      chains[low] = { left, right, previous: chains[low - 1] };
    }
  });
  const pairs = [];
  for (let link = chains.at(-1); link; link = link.previous) pairs.push([link.left, link.right]);
  return pairs.reverse();
}

function changesView(history, version) {
  if (version === 0) return irView(history, version);
  const [before, after] = [lineNumbers(history, version - 1), lineNumbers(history, version)];
  const lines = [];
  let [left, right] = [0, 0];
  for (const [nextLeft, nextRight] of [...commonLines(before, after), [before.length, after.length]]) {
    while (left < nextLeft) lines.push(["removed", `- ${history.lines[before[left++]]}`]);
    while (right < nextRight) lines.push(["added", `+ ${history.lines[after[right++]]}`]);
    if (right < after.length) lines.push(["", `  ${history.lines[after[right]]}`]);
    [left, right] = [left + 1, right + 1];
  }
  const isNear = (position) =>
    lines.slice(Math.max(0, position - CONTEXT_LINES), position + CONTEXT_LINES + 1).some(([kind]) => kind);
  const shown = [];
  lines.forEach((line, position) => {
    if (isNear(position)) shown.push(line);
    else if (shown.at(-1)?.[0] !== "gap") shown.push(["gap", "  ⋯"]);
  });
  return [listing(shown)];
}

function irView(history, version) {
  return [listing(linesOf(history, version).map((line) => ["", line]))];
}

function sourceView(history, _, { source, remarks }) {
  const byLine = Map.groupBy(remarks, (remark) => (remark.file === history.file ? remark.line : 0));
  const note = (remark, where = "") => [remark.kind, `${where}${remark.step.split("/").pop()}: ${remark.text}`];
  const lines = source.flatMap((text, offset) => {
    const number = history.span[0] + offset;
    const here = byLine.get(number) ?? [];
    byLine.delete(number);
    return [["", `${String(number).padStart(5)}  ${text}`], ...here.map((remark) => note(remark))];
  });
  // What is left is about inlined code.
  const elsewhere = [...byLine.values()].flat().map((remark) => note(remark, `${remark.file}:${remark.line}: `));
  const assembly = history.assembly || "No code was emitted for this function.";
  return [listing([["gap", history.file], ...lines, ...elsewhere]), listing([["", assembly]])];
}

function parseBlocks(lines) {
  const blocks = new Map();
  let current;
  for (const line of lines) {
    const name = line.match(/^block\d+/)?.[0];
    const text = line.replace(/ !\d+:\d+:\d+/, "").trim();
    if (name) blocks.set(name, (current = { lines: [], successors: [], level: 0 }));
    if (current && text !== "}") current.lines.push(text);
  }
  for (const block of blocks.values()) {
    const named = block.lines.join("\n").replace(/"(\\.|[^"])*"/g, "").match(/\bblock\d+\b/g).slice(1);
    block.successors = [...new Set(named)].map((name) => blocks.get(name)).filter(Boolean);
  }
  return [...blocks.values()];
}

// Puts each block one level below the lowest block that leads forward to it.
function assignLevels(blocks) {
  const finished = [];
  const seen = new Set();
  for (const root of blocks) {
    const stack = seen.has(root) ? [] : [[root, 0]];
    seen.add(root);
    while (stack.length) {
      const next = stack.at(-1)[0].successors[stack.at(-1)[1]++];
      if (!next) finished.push(stack.pop()[0]);
      else if (!seen.has(next)) stack.push([next, 0]);
      seen.add(next);
    }
  }
  finished.reverse().forEach((block, order) => (block.order = order));
  for (const block of finished) {
    for (const next of block.successors.filter((other) => other.order > block.order)) {
      next.level = Math.max(next.level, block.level + 1);
    }
  }
}

function graphView(history, version) {
  const blocks = parseBlocks(linesOf(history, version));
  assignLevels(blocks);
  const limit = blocks.length > 300 ? 1 : BLOCK_LINES_SHOWN;
  for (const block of blocks) {
    const { lines } = block;
    const hidden = lines.length - limit;
    const kept = hidden > 1 ? [...lines.slice(0, limit), `⋯ ${hidden - 1} more`, lines.at(-1)] : lines;
    block.lines = kept.map((line) => (line.length > 60 ? `${line.slice(0, 59)}…` : line));
    block.width = Math.max(...block.lines.map((line) => line.length)) * 6.7 + 14;
    block.height = block.lines.length * 14 + 9;
  }
  const levels = [...Map.groupBy(blocks, (block) => block.level)].sort((a, b) => a[0] - b[0]).map(([, level]) => level);
  const widthOf = (level) => level.reduce((sum, block) => sum + block.width + 30, -30);
  const width = Math.max(0, ...levels.map(widthOf)) + 200;
  let y = 16;
  for (const level of levels) {
    let x = (width - widthOf(level)) / 2;
    for (const block of level) {
      Object.assign(block, { x, y });
      x += block.width + 30;
    }
    y += Math.max(...level.map((block) => block.height)) + 34;
  }

  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.append(...children);
    return made;
  };
  const tip = { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" };
  const picture = shape("svg", { width, height: y }, shape("marker", tip, shape("path", { d: "M0 0L8 4L0 8z" })));
  for (const from of blocks) {
    for (const to of from.successors) {
      picture.append(shape("path", { d: route(from, to), class: to.level > from.level ? "" : "back", "marker-end": "url(#tip)" }));
    }
  }
  for (const { x, y, width, height, lines } of blocks) {
    picture.append(shape("rect", { x, y, width, height, rx: 4 }));
    lines.forEach((line, row) => {
      picture.append(shape("text", { x: x + 7, y: y + 15 + row * 14, "font-weight": row ? 400 : 700 }, line));
    });
  }
  return [picture];
}

// Edges that go back leave by the right, and those that skip a level by the left.
function route(from, to) {
  const bottom = from.y + from.height;
  if (to.level === from.level + 1) {
    const [x1, x2] = [from.x + from.width / 2, to.x + to.width / 2];
    return `M${x1} ${bottom}C${x1} ${to.y - 10} ${x2} ${to.y - 28} ${x2} ${to.y}`;
  }
  const back = to.level <= from.level;
  const [x1, x2] = [from, to].map((block) => block.x + (back ? block.width : 0));
  const bend = back ? Math.max(x1, x2) + 70 : Math.min(x1, x2) - 110;
  return `M${x1} ${bottom - 8}C${bend} ${bottom} ${bend} ${to.y} ${x2} ${to.y + 10}`;
}

const VIEWS = { changes: changesView, ir: irView, graph: graphView, source: sourceView };

