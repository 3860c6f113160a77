// What the explorer's controls, links and charts do when they are used.

import { draw } from "./charts.js";
import { tabulate } from "./figures.js";
import { whenChosen } from "./lists.js";
import { current, go, rebased, replaceAll } from "./navigation.js";

const byId = (id) => document.getElementById(id);

// On a small screen the controls are folded away. The state is on the body, which no view replaces.
function foldControls(isOpen = document.body.classList.contains("with-controls")) {
  document.body.classList.toggle("with-controls", isOpen);
  byId("show-controls")?.setAttribute("aria-expanded", isOpen);
}

function show() {
  foldControls();
  if (!byId("figure")) return;
  const answer = JSON.parse(byId("figure").textContent);
  draw(byId("chart"), answer, follow);
  const figures = byId("figures");
  const fill = () => figures.open && figures.lastElementChild.replaceChildren(tabulate(answer));
  figures.addEventListener("toggle", fill);
  fill();
}

// On a small screen, the result may be out of sight of the link that changed it.
async function follow(url) {
  if (url.origin + url.pathname !== location.origin + location.pathname) return location.assign(url);
  if (!(await go(url))) return;
  const { top } = byId("result")?.getBoundingClientRect() ?? {};
  if (top < 0 || top > innerHeight - 360) byId("result").scrollIntoView();
}

async function loadValues(list, part = "") {
  list.loading?.abort();
  const { signal } = (list.loading = new AbortController());
  const url = new URL(list.dataset.values, location);
  if (part) url.searchParams.set("find", part);
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) return list.append((await response.json()).detail);
    list.innerHTML = await response.text();
  } catch {
    if (!signal.aborted) byId("offline").hidden = false;
    return;
  }
  list.dataset.loaded = "";
  narrowWikis();
}

function narrowWikis() {
  const typed = byId("find-wiki")?.value.trim().toLowerCase() ?? "";
  for (const box of document.querySelectorAll("#wikis input[name=wiki]")) {
    box.parentElement.hidden = !box.value.toLowerCase().includes(typed);
  }
}

// The date field that made the newest entry in the browser's history. More typing replaces that.
let typedIn;

async function submit(control) {
  if (!control.name || !control.closest("#explorer")) return;
  if (!control.validity.valid) return; // As when a year is half typed.
  const url = current();
  const { name, value } = control;
  const { searchParams: parameters } = url;
  parameters.delete("skip");
  if (name === "filter") parameters.append(name, value);
  else if (control.type !== "checkbox") parameters.set(name, value);
  else {
    const others = parameters.getAll(name).filter((other) => other !== value);
    replaceAll(parameters, name, control.checked ? [...others, value] : others);
    // A filter with nothing ticked stays on the page.
    if (control.closest(".filter")) parameters.append("filter", control.closest(".filter").dataset.dimension);
  }
  if (!(await go(url, { record: typedIn === control ? "replaceState" : "pushState" }))) return;
  if (control.type === "date" && control === document.activeElement) typedIn = control;
  if (name === "filter") {
    byId(`filter-${value}`)?.setAttribute("open", "");
    byId(`summary-${value}`)?.focus();
  }
}

whenChosen("select[name=filter]", submit);
document.addEventListener("change", ({ target }) => target.name !== "filter" && submit(target));
document.addEventListener("input", ({ target }) => {
  if (target.id === "find-wiki") narrowWikis();
  if (target.id === "find-category") loadValues(target.nextElementSibling, target.value);
});
document.addEventListener("focusout", ({ target }) => target === typedIn && (typedIn = undefined));
document.addEventListener("submit", (event) => event.target.closest("#explorer") && event.preventDefault());

document.addEventListener("click", (event) => {
  if (event.target.id === "show-controls") foldControls(event.target.ariaExpanded !== "true");
  const link = event.target.closest("#explorer a[href]:not([download])");
  for (const picker of document.querySelectorAll(".picker[open]")) {
    if (link || !picker.contains(event.target)) picker.open = false;
  }
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const url = rebased(link.href);
  if (!link.matches(".questions a, .afresh")) return follow(url);
  // These start anew, but a question is about the wikis that were last chosen.
  const anew = new URL(link.href);
  if (link.matches(".questions a")) replaceAll(anew.searchParams, "wiki", url.searchParams.getAll("wiki"));
  follow(anew);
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
    if (!list) return;
    target.querySelector("[type=search]")?.focus();
    loadValues(list);
  },
  true,
);

addEventListener("popstate", () => {
  for (const picker of document.querySelectorAll(".picker[open]")) picker.open = false;
  go(new URL(location), { record: null });
});
document.addEventListener("viewchange", show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
