// Changes the view without a page load. The server renders it, and the URL holds it.

import { draw, tabulate } from "./charts.js";

const byId = (id) => document.getElementById(id);
let loading;

function show() {
  if (!byId("figure")) return;
  const answer = JSON.parse(byId("figure").textContent);
  draw(byId("chart"), answer);
  const figures = byId("figures");
  const fill = () => figures.open && figures.lastElementChild.replaceChildren(tabulate(answer));
  figures.addEventListener("toggle", fill);
  fill();
}

async function fetchPage(url, signal) {
  const response = await fetch(url, { signal });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// A selector for the element's successor in the next page.
function selectorOf(element) {
  if (element.id) return `#${CSS.escape(element.id)}`;
  if (!element.name) return null;
  const named = `${element.tagName}[name="${element.name}"]`;
  return element.type === "checkbox" ? `${named}[value="${CSS.escape(element.value)}"]` : named;
}

// Carries over what a page load would lose: open lists, values already fetched, and the focus.
function swap(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  const scrolled = focused && focused.closest(".choices")?.scrollTop;
  for (const { id } of old.querySelectorAll("details[open]")) {
    const list = byId(id).querySelector("[data-values][data-loaded]");
    fresh.querySelector(`#${id}`)?.setAttribute("open", "");
    if (list) fresh.querySelector(`#${id} [data-values]`)?.replaceWith(list);
  }
  if (old.contains(byId("chart"))) Plotly.purge(byId("chart"));
  old.replaceWith(fresh);
  if (!focused) return;
  const selector = selectorOf(focused);
  const successor = (selector && fresh.querySelector(selector)) || fresh.querySelector("summary");
  successor?.focus({ preventScroll: true });
  if (scrolled) successor?.closest(".choices")?.scrollTo(0, scrolled);
}

async function go(url, { remember = true, keepDates = false } = {}) {
  loading?.abort(); // The server then cancels that query.
  const { signal } = (loading = new AbortController());
  byId("explorer").ariaBusy = "true";
  try {
    const page = await fetchPage(url, signal);
    const tidyUrl = page.getElementById("explorer").dataset.url;
    if (remember) history.pushState(null, "", tidyUrl || url);
    document.title = page.title;
    // Replacing a date field would interrupt whoever is typing in it.
    for (const part of keepDates ? [".questions", ".filters", "#result"] : ["#explorer"]) {
      if (page.querySelector(part)) swap(document.querySelector(part), page.querySelector(part));
    }
    byId("announcer").textContent = byId("result")?.querySelector("h2").textContent ?? "";
    byId("offline").hidden = true;
    show();
  } catch {
    if (signal.aborted) return false;
    byId("offline").hidden = false;
  }
  byId("explorer").ariaBusy = null;
  return true;
}

async function loadValues(list) {
  const response = await fetch(list.dataset.values);
  if (!response.ok) return list.append((await response.json()).detail);
  list.innerHTML = await response.text();
  list.dataset.loaded = "";
}

async function submit(target) {
  const isDate = target.type === "date";
  if (isDate && target.value.startsWith("0")) return; // The year is half typed.
  const fields = [...new FormData(target.form)].filter(([, value]) => value);
  const added = target.name === "filter" && target.value;
  const url = `${location.pathname}?${new URLSearchParams(fields)}`;
  if ((await go(url, { keepDates: isDate })) && added) {
    byId(`filter-${added}`)?.setAttribute("open", "");
    byId(`summary-${added}`)?.focus();
  }
}

// Arrows and letters change a closed list at every step, so there a new filter waits for Enter.
let lastStep = -Infinity;
document.addEventListener("keydown", (event) => {
  if (!event.target.matches("select[name=filter]")) return;
  if (event.key !== "Enter") lastStep = event.timeStamp;
  else if (event.target.value) {
    event.preventDefault();
    submit(event.target);
  }
});

document.addEventListener("change", ({ target, timeStamp }) => {
  if (target.name !== "filter" || timeStamp - lastStep > 100) submit(target);
});

document.addEventListener("click", (event) => {
  for (const picker of document.querySelectorAll(".picker[open]")) {
    if (!picker.contains(event.target)) picker.open = false;
  }
  const link = event.target.closest("#explorer a:not([download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.href);
});

document.addEventListener("keydown", ({ key, target }) => {
  const picker = key === "Escape" && target.closest(".picker[open]");
  if (!picker) return;
  picker.open = false;
  picker.firstElementChild.focus();
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    const list = target.open && target.querySelector("[data-values]:not([data-loaded])");
    if (list) loadValues(list);
  },
  true,
);

addEventListener("popstate", () => {
  for (const picker of document.querySelectorAll(".picker[open]")) picker.open = false;
  go(location.href, { remember: false });
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
