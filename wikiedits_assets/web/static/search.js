// Charts how many pages held a phrase.

import { newPlot, theme, wholeTicks } from "./charts.js";

const chart = document.getElementById("chart");
const days = JSON.parse(document.getElementById("figure").textContent);

function draw() {
  const colours = theme(chart);
  const [x, y] = [Object.keys(days), Object.values(days)];
  const trace = {
    x, y, mode: x.length > 2 ? "lines" : "lines+markers", fill: "tozeroy", line: { shape: "hv", color: colours.accent },
    hovertemplate: "%{x|%Y-%m-%d}: %{y:,}<extra></extra>",
  };
  const layout = {
    xaxis: { type: "date", showgrid: false },
    yaxis: { rangemode: "tozero", ...wholeTicks(y), gridcolor: colours.line, zerolinecolor: colours.line },
  };
  newPlot(chart, [trace], layout, colours);
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
