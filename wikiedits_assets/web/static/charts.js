// Draws a time series or a heat map with Plotly.

import { HOURS, asDate, behindHour, behindPeriod, instant, sharedMarks } from "./figures.js";

const UNKNOWN = "(unknown)";
const MAX_BAR_PIXELS = 56;
// A period is drawn at its middle, and a week's Thursday decides its ISO number.
const PERIOD_FORMATS = {
  hour: "%Y-%m-%d %H:00", day: "%a %Y-%m-%d", week: "Week %V of %Y", month: "%B %Y", year: "%Y",
};
const TICK_FORMATS = { hour: "%H:00", day: "%-d %b", week: "Week %V", month: "%b %Y", year: "%Y" };

// A wiki whose figures have ended may be absent for years. Its last period is marked instead.
const isShaded = (mark) => mark && !mark.startsWith("without ");

// Plotly reads some HTML in a label, and a wiki's users write its tags.
const asText = (label) => label.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

// Plotly cannot read light-dark(), so the browser resolves each colour first.
export function theme(element) {
  const names = ["ink", "quiet", "line", "card", "paper", "accent", "lowered"];
  return Object.fromEntries(
    names.map((name) => {
      element.style.color = `var(--${name})`;
      return [name, getComputedStyle(element).color];
    }),
  );
}

// Runs of periods with one mark, as [mark, first index, index past the last].
function runs(marks) {
  const found = [];
  marks.forEach((mark, n) => {
    if (mark && mark === marks[n - 1]) found.at(-1)[2] = n + 1;
    else if (mark) found.push([mark, n, n + 1]);
  });
  return found;
}

// Counts are whole, so a low axis has a tick at each of them and none between.
export const wholeTicks = (values) => (values.every((value) => Math.abs(value) <= 5) ? { dtick: 1 } : {});

// Each period's stacks above and below zero, and each line's value.
function tops(series) {
  const [bars, lines] = [true, false].map((isBar) => series.filter((each) => each.is_bar === isBar));
  const stack = (side) => series[0].values.map((_, n) => bars.reduce((sum, { values }) => sum + side(values[n], 0), 0));
  return [...stack(Math.max), ...stack(Math.min), ...lines.flatMap(({ values }) => values)];
}

function timeSeries({ figure, measure, isPercent, grain }, panel, colours, number, pixels) {
  const { periods } = figure;
  const isNarrow = pixels < 560;
  const series = figure.series.filter((each) => each.panel === panel);
  const bounds = figure.bounds.map(instant);
  const x = periods.map((_, n) => asDate((bounds[n] + bounds[n + 1]) / 2));
  const filled = Math.min(0.86, (MAX_BAR_PIXELS * periods.length) / pixels);
  const traces = series.map(({ name, values: y, marks, is_bar: isBar, colour: color }) => {
    const common = { name: asText(name), x, y, hovertemplate: `%{y:${number}}${isPercent ? "%" : ""}` };
    if (isBar) {
      const pattern = { shape: name === UNKNOWN ? "/" : "", fillmode: "overlay", size: 6 };
      const opacity = marks.map((mark) => (isShaded(mark) ? 0.55 : 1));
      const width = periods.map((_, i) => filled * (bounds[i + 1] - bounds[i]));
      return { ...common, type: "bar", width, marker: { color, pattern, opacity, line: { width: 0 } } };
    }
    // A value between two unknown ones has no line, so it needs a dot.
    const isAlone = (i) => (y[i - 1] ?? null) === null && (y[i + 1] ?? null) === null;
    return {
      ...common,
      mode: y.length <= 1000 ? "lines+markers" : "lines",
      line: { color, width: 2, dash: name === UNKNOWN ? "dot" : "solid" },
      marker: { size: y.map((_, i) => (y.length <= 40 || isAlone(i) ? 6 : 0)), opacity: 1, line: { width: 0 } },
    };
  });
  // A mark that all series have is shaded. One that only some have is labelled with their names.
  const shared = sharedMarks(series);
  const spans = (marks, owner) =>
    runs(marks)
      .filter(([mark]) => isShaded(mark))
      .map(([mark, first, end]) => ({ mark: `${owner} ${mark}`.trim(), from: bounds[first], to: bounds[end] }));
  const bands = spans(shared, "");
  const ownMarks = series.flatMap(({ name, marks }) => spans(marks.map((mark, n) => (shared[n] ? "" : mark)), asText(name)));
  const [start, end] = [bounds[0], bounds.at(-1)];
  const xaxis = {
    type: "date", range: [asDate(start), asDate(end)], hoverformat: PERIOD_FORMATS[grain],
    showgrid: false, showspikes: false,
  };
  // Left to itself, Plotly would tick the hours of a few days, and the days of a few months.
  const most = isNarrow ? 5 : 14;
  if (grain === "year" || periods.length <= 14) {
    xaxis.tickvals = x.filter((_, n) => n % Math.ceil(periods.length / most) === 0);
    xaxis.tickformat = TICK_FORMATS[grain];
  }
  // Bands that nearly touch share one label.
  const labels = [];
  for (const band of [...bands, ...ownMarks].sort((a, b) => a.to - b.to)) {
    const last = labels.at(-1);
    if (last && band.to - last.to < (end - start) / (isNarrow ? 3 : 9)) last.to = band.to;
    else labels.push({ from: band.from, to: band.to, marks: new Set() });
    labels.at(-1).marks.add(band.mark);
  }
  const layout = {
    barmode: "relative",
    hovermode: "x unified",
    showlegend: !panel && (series.length > 1 || series[0].name !== measure),
    legend: { orientation: "h", traceorder: "normal", x: 0, yref: "container", y: 0, yanchor: "bottom" },
    xaxis,
    yaxis: {
      rangemode: "tozero", ticksuffix: isPercent ? "%" : "", gridcolor: colours.line, zerolinecolor: colours.line,
      // One or two edits should look like few.
      ...(isPercent ? {} : { ...wholeTicks(tops(series)), autorangeoptions: { include: 4.2 } }),
    },
    shapes: bands.map(({ from, to }) => ({
      type: "rect", layer: "below", yref: "paper", y0: 0, y1: 1, x0: asDate(from), x1: asDate(to),
      fillcolor: "rgba(128, 138, 153, .13)", line: { width: 0 },
    })),
    annotations: labels.map(({ from, to, marks }) => {
      const isLate = to - start > end - from;
      return {
        text: [...marks].slice(0, 2).join(", ") + (marks.size > 2 ? "…" : ""), showarrow: false, yref: "paper", y: 1, yanchor: "bottom",
        x: asDate(isLate ? to : from), xanchor: isLate ? "right" : "left", font: { size: 11 },
      };
    }),
  };
  return [traces, layout];
}

// The number of the trace under a click: a line that is near, or else a part of a bar.
function traceAt({ points, event }, element) {
  const axis = points[0].yaxis;
  const clicked = event.clientY - element.querySelector(".nsewdrag").getBoundingClientRect().top;
  const distance = ({ y }) => Math.abs(axis.l2p(y) - clicked);
  const [line] = points.filter(({ data }) => data.type !== "bar").sort((a, b) => distance(a) - distance(b));
  if (line && distance(line) <= 8) return line.curveNumber;
  const value = axis.p2l(clicked);
  const stack = points.filter(({ data, y }) => data.type === "bar" && y * value > 0).sort((a, b) => a.curveNumber - b.curveNumber);
  let height = 0;
  return stack.find(({ y }) => (height += Math.abs(y)) >= Math.abs(value))?.curveNumber;
}

function heatMap({ figure, isPercent }, panel, colours, number, pixels) {
  const isNarrow = pixels < 560;
  const unit = isPercent ? "%" : "";
  const isSigned = figure.cells.flat().some((value) => value < 0);
  const scale = isSigned
    ? { zmid: 0, colorscale: [[0, colours.lowered], [0.5, colours.paper], [1, colours.accent]] }
    : { zmin: 0, zmax: Math.max(...figure.cells.flat()) || 1, colorscale: [[0, colours.paper], [1, colours.accent]] };
  const trace = {
    ...scale,
    type: "heatmap", x: HOURS, y: figure.weekdays.map((day) => day.slice(0, 3)), z: figure.cells,
    xgap: 2, ygap: 2, hoverongaps: false,
    hovertemplate: `%{y} %{x}:00 UTC<br>%{z:${number}}${unit}<extra></extra>`,
    colorbar: { thickness: 10, outlinewidth: 0, ticksuffix: unit, orientation: isNarrow ? "h" : "v", ...wholeTicks(figure.cells.flat()) },
  };
  const layout = {
    xaxis: { type: "category", dtick: isNarrow ? 3 : 1, showgrid: false, title: { text: "Hour, UTC", font: { size: 13 } } },
    yaxis: { autorange: "reversed", showgrid: false },
  };
  return [[trace], layout];
}

// Draws with the look that all charts share.
export function newPlot(element, traces, layout, colours) {
  for (const axis of [layout.xaxis, layout.yaxis]) {
    Object.assign(axis, { automargin: true, fixedrange: true, ticklabelstandoff: 4 });
  }
  const look = {
    margin: { t: 22, r: 8, b: 30, l: 40 },
    font: { family: "system-ui, sans-serif", size: 13, color: colours.quiet },
    hoverlabel: { bgcolor: colours.card, bordercolor: colours.line, font: { color: colours.ink }, namelength: -1 },
    paper_bgcolor: colours.card,
    plot_bgcolor: colours.card,
  };
  Plotly.newPlot(element, traces, { ...look, ...layout }, { displayModeBar: false, responsive: true });
}

function plot(element, answer, panel, follow) {
  const colours = theme(element);
  const isHeat = answer.chart === "heat";
  const build = isHeat ? heatMap : timeSeries;
  const [traces, layout] = build(answer, panel, colours, answer.isPercent ? ".2f" : ",", element.clientWidth);
  // On a phone the legend takes a line for each series, which would leave the plot no room.
  element.style.height = "";
  if (layout.showlegend && element.clientWidth < 560) element.style.height = `${element.clientHeight + 16 * traces.length}px`;
  // Percentages compare across panels. Counts may differ a thousandfold, so each has its own scale.
  if (panel && answer.isPercent) layout.yaxis.range = [0, 1.05 * highest(answer.figure) || 1];
  newPlot(element, traces, layout, colours);
  element.on("plotly_click", (click) => {
    const [{ pointNumber }] = click.points;
    if (isHeat) return follow(behindHour(answer, ...pointNumber));
    const series = answer.figure.series.filter((each) => each.panel === panel)[traceAt(click, element)];
    const behind = series?.behind ?? answer.figure.panels[panel];
    if (behind) follow(behindPeriod(answer, behind, pointNumber));
  });
}

// The top of the highest stack or line in any panel.
const highest = ({ panels, series }) =>
  Object.keys(panels)
    .flatMap((panel) => tops(series.filter((each) => each.panel === panel)))
    .reduce((a, b) => Math.max(a, b));

const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

// `follow` takes the URL of what is behind a click.
export function draw(element, answer, follow) {
  const { series = [], colours } = answer.figure;
  const panels = [...new Set(series.map(({ panel }) => panel))];
  if (!panels[0]) return plot(element, answer, "", follow);
  element.className = "panels";
  element.replaceChildren();
  const legend = add(element, "ul", { className: "key" });
  for (const [name, colour] of colours.filter(([each]) => each !== answer.measure)) {
    add(legend, "li", { textContent: name }).style.setProperty("--swatch", colour);
  }
  // All are laid out first, so that each is drawn at its final width.
  const boxes = panels.map((panel) => {
    const box = add(element, "div");
    add(box, "h3", { textContent: answer.figure.panel_prefix + panel });
    return add(box, "div", { className: "panel" });
  });
  boxes.forEach((box, n) => plot(box, answer, panels[n], follow));
}
