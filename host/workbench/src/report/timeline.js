// The timeline: one band for each thread of each compile, and in it one row for each depth.

const ROW_HEIGHT = 16;

// Rows of spans that do not overlap, each in order of time. Compiles that ran one after another
// share their rows.
function timelineRows(units, timelines) {
  const bands = [];
  const order = [...units.keys()].sort((a, b) => units[a].offset - units[b].offset);
  for (const unit of order) {
    const { strings, spans } = timelines[unit];
    const all = spans.map(([kind, name, pass, subject, thread, from, length, , before, after]) => {
      const start = units[unit].offset + from;
      const texts = { name: strings[name], pass: strings[pass], subject: strings[subject] };
      return { kind, unit, thread, start, end: start + length, before, after, ...texts };
    });
    all.sort((a, b) => a.start - b.start || b.end - a.end);
    for (const thread of Map.groupBy(all, (span) => span.thread).values()) {
      let band = bands.find((rows) => rows[0].at(-1).end <= thread[0].start);
      if (!band) bands.push((band = []));
      for (const span of thread) {
        const free = band.find((spansOfRow) => spansOfRow.at(-1).end <= span.start);
        if (free) free.push(span);
        else band.push([span]);
      }
    }
  }
  return bands.flat();
}

// The position of the first of `spans` that ends after `time`.
function firstAfter(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function colourOf(span) {
  const hue = [...span.pass].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  return span.kind === "phase" ? "#c3c9d4" : `hsl(${hue} 65% 74%)`;
}

function showTimeline(units, timelines) {
  const rows = timelineRows(units, timelines);
  const whole = Math.max(1, ...rows.map((spans) => spans.at(-1).end));
  const canvas = $("canvas");
  const pen = canvas.getContext("2d");
  let [from, length] = [0, whole];
  const timeAt = (x) => from + (x / canvas.clientWidth) * length;

  function draw() {
    const [width, height] = [canvas.clientWidth, rows.length * ROW_HEIGHT + 4];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.height = `${height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui";
    rows.forEach((spans, depth) => {
      const y = depth * ROW_HEIGHT + 2;
      // At most one span is drawn in each pixel, however many there are.
      for (let x = 0; x < width; ) {
        const span = spans[firstAfter(spans, timeAt(x))];
        if (!span) break;
        const left = Math.max(x, ((span.start - from) / length) * width);
        x = Math.min(width, Math.max(left + 1, ((span.end - from) / length) * width + 0.01));
        pen.fillStyle = colourOf(span);
        pen.fillRect(left, y, x - left, ROW_HEIGHT - 1);
        pen.fillStyle = "#1a1d24";
        const label = `${span.pass} ${span.subject}`.slice(0, Math.max(0, (x - left - 6) / 6));
        if (label.length > 3) pen.fillText(label, left + 3, y + 11);
      }
    });
  }

  function view(start, size) {
    length = Math.min(whole, Math.max(1000, size));
    from = Math.max(0, Math.min(whole - length, start));
    draw();
  }

  function spanAt({ offsetX, offsetY }) {
    const spans = rows[Math.floor((offsetY - 2) / ROW_HEIGHT)] ?? [];
    const span = spans[firstAfter(spans, timeAt(offsetX))];
    return span?.start <= timeAt(offsetX + 1) ? span : undefined;
  }

  let dragged = false;
  canvas.onwheel = (event) => {
    event.preventDefault();
    const [anchor, factor] = [timeAt(event.offsetX), Math.exp(event.deltaY / 300)];
    view(anchor - (anchor - from) * factor, length * factor);
  };
  canvas.onmousedown = () => (dragged = false);
  canvas.onmouseleave = () => ($("#tooltip").hidden = true);
  canvas.onmousemove = (event) => {
    if (event.buttons) {
      dragged = true;
      view(timeAt(-event.movementX), length);
    }
    const [span, tooltip] = [spanAt(event), $("#tooltip")];
    tooltip.hidden = !span;
    if (!span) return;
    const sizes = span.after === null ? "" : `, ${span.before} → ${span.after} instructions`;
    tooltip.textContent = `${span.name} ${span.subject}\n${duration(span.end - span.start)}${sizes}`;
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 4)}px`;
    tooltip.style.top = `${event.clientY + 14}px`;
  };
  canvas.onclick = (event) => {
    const span = spanAt(event);
    if (!dragged && span?.kind === "pass" && span.subject) {
      openFunction({ name: span.subject, unit: span.unit });
    }
  };
  onresize = draw;
  draw();
}

