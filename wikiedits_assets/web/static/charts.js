// Draws a time series or a heat map with Plotly, and gives the same figures as a table.

const UNKNOWN = "(unknown)";
const COLOURS = [
  "#3b6fe0", "#ef9a2b", "#1fa187", "#d6568f", "#8a63d2",
  "#56b4e9", "#c9502e", "#93b233", "#a9795a", "#d9c21e",
];
// A period is drawn at its middle, and a week's Thursday decides its ISO number.
const PERIOD_FORMATS = {
  hour: "%Y-%m-%d %H:00", day: "%a %Y-%m-%d", week: "Week %V of %Y", month: "%B %Y", year: "%Y",
};
const HOURS = Array.from({ length: 24 }, (_, hour) => `${hour}`.padStart(2, "0"));

// Plotly reads some HTML in a label, and a wiki's users write its tags.
const asText = (label) => label.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const instant = (time) => Date.parse(`${time.replace(" ", "T")}Z`);
const asDate = (milliseconds) => new Date(milliseconds).toISOString().slice(0, -1);

// Plotly cannot read light-dark(), so the browser resolves each colour first.
function theme(element) {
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

function timeSeries({ figure, measure, isPercent, grain }, colours, number, isNarrow) {
  const { periods, marks, series, is_stacked: isStacked } = figure;
  const bounds = figure.bounds.map(instant);
  const x = periods.map((_, n) => asDate((bounds[n] + bounds[n + 1]) / 2));
  const traces = series.map(([name, y], n) => {
    const isRest = name.endsWith(UNKNOWN) || name === "Other";
    const color = isRest ? "#b9c0ca" : COLOURS[n % COLOURS.length];
    const common = { name: asText(name), x, y, hovertemplate: `%{y:${number}}${isPercent ? "%" : ""}` };
    if (isStacked) {
      const pattern = { shape: name.endsWith(UNKNOWN) ? "/" : "", fillmode: "overlay", size: 6 };
      const opacity = marks.map((mark) => (mark ? 0.55 : 1));
      const width = periods.map((_, i) => 0.86 * (bounds[i + 1] - bounds[i]));
      return { ...common, type: "bar", width, marker: { color, pattern, opacity, line: { width: 0 } } };
    }
    // A value between two unknown ones has no line, so it needs a dot.
    const isAlone = (i) => (y[i - 1] ?? null) === null && (y[i + 1] ?? null) === null;
    return {
      ...common,
      mode: y.length <= 1000 ? "lines+markers" : "lines",
      line: { color, width: 2, dash: name.endsWith(UNKNOWN) ? "dot" : "solid" },
      marker: { size: y.map((_, i) => (y.length <= 40 || isAlone(i) ? 6 : 0)), opacity: 1, line: { width: 0 } },
    };
  });
  const bands = runs(marks).map(([mark, first, end]) => ({ mark, from: bounds[first], to: bounds[end] }));
  const [start, end] = [bounds[0], bounds.at(-1)];
  const xaxis = {
    type: "date", range: [asDate(start), asDate(end)], hoverformat: PERIOD_FORMATS[grain],
    showgrid: false, showspikes: false,
  };
  if (grain === "year") {
    const step = Math.ceil(periods.length / (isNarrow ? 6 : 14));
    xaxis.tickvals = x.filter((_, n) => n % step === 0);
    xaxis.tickformat = "%Y";
  }
  // Bands that nearly touch share one label.
  const labels = [];
  for (const band of bands) {
    const last = labels.at(-1);
    if (last && band.to - last.to < (end - start) / (isNarrow ? 3 : 9)) last.to = band.to;
    else labels.push({ from: band.from, to: band.to, marks: new Set() });
    labels.at(-1).marks.add(band.mark);
  }
  const layout = {
    barmode: "relative",
    hovermode: "x unified",
    showlegend: series.length > 1 || series[0][0] !== measure,
    legend: { orientation: "h", traceorder: "normal", x: 0, yref: "container", y: 0, yanchor: "bottom" },
    xaxis,
    yaxis: { rangemode: "tozero", ticksuffix: isPercent ? "%" : "", gridcolor: colours.line, zerolinecolor: colours.line },
    shapes: bands.map(({ from, to }) => ({
      type: "rect", layer: "below", yref: "paper", y0: 0, y1: 1, x0: asDate(from), x1: asDate(to),
      fillcolor: "rgba(239, 184, 43, .22)", line: { width: 0 },
    })),
    annotations: labels.map(({ from, to, marks }) => {
      const isLate = to - start > end - from;
      return {
        text: [...marks].join(", "), showarrow: false, yref: "paper", y: 1, yanchor: "bottom",
        x: asDate(isLate ? to : from), xanchor: isLate ? "right" : "left", font: { size: 11 },
      };
    }),
  };
  return [traces, layout];
}

function heatMap({ figure, isPercent }, colours, number, isNarrow) {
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
    colorbar: { thickness: 10, outlinewidth: 0, ticksuffix: unit, orientation: isNarrow ? "h" : "v" },
  };
  const layout = {
    xaxis: { type: "category", dtick: isNarrow ? 3 : 1, showgrid: false, title: { text: "Hour, UTC", font: { size: 13 } } },
    yaxis: { autorange: "reversed", showgrid: false },
  };
  return [[trace], layout];
}

export function draw(element, answer) {
  const colours = theme(element);
  const build = answer.chart === "heat" ? heatMap : timeSeries;
  const [traces, layout] = build(answer, colours, answer.isPercent ? ".2f" : ",", element.clientWidth < 560);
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

export function tabulate({ chart, figure, isPercent, grain }) {
  const digits = { minimumFractionDigits: isPercent ? 2 : 0 };
  const { format } = new Intl.NumberFormat("en", digits);
  const shown = (value) => (value === null ? "–" : format(value) + (isPercent ? "%" : ""));
  const [names, ...lines] =
    chart === "heat"
      ? [["UTC", ...HOURS], ...figure.cells.map((row, n) => [figure.weekdays[n], ...row.map(shown)])]
      : [
          [grain, ...figure.series.map(([name]) => name)],
          ...figure.periods.map((period, n) => [
            figure.marks[n] ? `${period} (${figure.marks[n]})` : period,
            ...figure.series.map(([, values]) => shown(values[n])),
          ]),
        ];
  const table = document.createElement("table");
  const cell = (tag, textContent, scope = "") => Object.assign(document.createElement(tag), { textContent, scope });
  table.createTHead().insertRow().append(...names.map((name) => cell("th", name, "col")));
  const body = table.createTBody();
  for (const [label, ...values] of lines) {
    const row = body.appendChild(document.createElement("tr"));
    row.append(cell("th", label, "row"), ...values.map((value) => cell("td", value)));
  }
  return table;
}
