// Charts how many pages held a phrase.

import { theme } from "./charts.js";

const chart = document.getElementById("chart");
const days = JSON.parse(document.getElementById("figure").textContent);

function draw() {
  const colours = theme(chart);
  const [x, y] = [Object.keys(days), Object.values(days)];
  const trace = {
    x, y, mode: x.length > 2 ? "lines" : "lines+markers", fill: "tozeroy", line: { shape: "hv", color: colours.accent },
    hovertemplate: "%{x|%Y-%m-%d}: %{y:,}<extra></extra>",
  };
  const isFew = y.every((pages) => pages < 6);
  const layout = {
    margin: { t: 10, r: 8, b: 30, l: 40 },
    font: { family: "system-ui, sans-serif", size: 13, color: colours.quiet },
    paper_bgcolor: colours.card,
    plot_bgcolor: colours.card,
    xaxis: { type: "date", showgrid: false, fixedrange: true },
    yaxis: { rangemode: "tozero", dtick: isFew ? 1 : null, gridcolor: colours.line, zerolinecolor: colours.line, fixedrange: true, automargin: true },
  };
  Plotly.newPlot(chart, [trace], layout, { displayModeBar: false, responsive: true });
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
