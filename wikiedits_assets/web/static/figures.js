// A chart's figures as a table, and the links to what is behind each of them.

export const HOURS = Array.from({ length: 24 }, (_, hour) => `${hour}`.padStart(2, "0"));
export const instant = (time) => Date.parse(`${time.replace(" ", "T")}Z`);
export const asDate = (milliseconds) => new Date(milliseconds).toISOString().slice(0, -1);

// A proxy may show the server under a path, which only the page's attributes are given.
const underRoot = (path) => new URL(document.documentElement.dataset.root + path.slice(1), location);

// The period's days, within the range that the view already has.
export function behindPeriod({ figure, grain }, behind, n) {
  const url = underRoot(behind);
  const { searchParams: parameters } = url;
  const [first, last] = [figure.bounds[n], asDate(instant(figure.bounds[n + 1]) - 1)];
  parameters.set("from", [first.slice(0, 10), ...parameters.getAll("from")].sort().at(-1));
  parameters.set("to", [last.slice(0, 10), ...parameters.getAll("to")].sort()[0]);
  return grain === "hour" ? only(url, { hour_of_day: Number(first.slice(11, 13)) }) : url;
}

export const behindHour = ({ figure }, day, hour) =>
  only(underRoot(figure.behind), { weekday: figure.weekdays[day], hour_of_day: hour });

function only(url, values) {
  for (const [name, value] of Object.entries(values)) {
    url.searchParams.delete("exclude", name);
    url.searchParams.set(name, value);
  }
  return url;
}

// For each period, the mark that all of these series have, if they agree.
export const sharedMarks = (series) =>
  series[0].marks.map((mark, n) => (series.every(({ marks }) => marks[n] === mark) ? mark : ""));

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const marked = (text, mark) => (mark ? `${text} (${mark})` : text);
const linked = (text, url) => (url ? element("a", { textContent: text, href: url }) : text);

export function tabulate(answer) {
  const { chart, figure, isPercent, grain } = answer;
  const { format } = new Intl.NumberFormat("en", { minimumFractionDigits: isPercent ? 2 : 0 });
  const shown = (value) => (value === null ? "–" : format(value) + (isPercent ? "%" : ""));
  let names, lines;
  if (chart === "heat") {
    names = ["UTC", ...HOURS];
    lines = figure.cells.map((row, day) => [
      figure.weekdays[day],
      ...row.map((value, hour) => linked(shown(value), value && behindHour(answer, day, hour))),
    ]);
  } else {
    const shared = sharedMarks(figure.series);
    names = [grain, ...figure.series.map(({ panel, name }) => (panel ? `${figure.panel_prefix}${panel} · ${name}` : name))];
    lines = figure.periods.map((period, n) => [
      marked(period, shared[n]),
      ...figure.series.map(({ behind, values, marks }) =>
        linked(marked(shown(values[n]), !shared[n] && marks[n]), values[n] && behind && behindPeriod(answer, behind, n)),
      ),
    ]);
  }
  const table = element("table");
  table.createTHead().insertRow().append(...names.map((name) => element("th", { textContent: name, scope: "col" })));
  const body = table.createTBody();
  for (const [label, ...values] of lines) {
    const row = body.appendChild(element("tr"));
    row.append(element("th", { textContent: label, scope: "row" }));
    for (const value of values) row.appendChild(element("td")).append(value);
  }
  return table;
}
