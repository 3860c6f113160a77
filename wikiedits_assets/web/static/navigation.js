// Changes the view without a page load. The server renders it, and the URL holds it.

const byId = (id) => document.getElementById(id);
let loading;
// The view last asked for, until it arrives. A second change builds on it, and so keeps the first.
let pending;

const rendered = () => new URL(byId("explorer").dataset.url || location.pathname, location);
export const current = () => new URL(pending ?? rendered());

export function replaceAll(parameters, name, values) {
  parameters.delete(name);
  for (const value of values) parameters.append(name, value);
}

// A link was written for the rendered view. This makes its changes to the current one.
export function rebased(href) {
  const [from, to, url] = [rendered(), new URL(href), current()];
  if (!pending || to.pathname !== url.pathname) return to;
  for (const name of new Set([...from.searchParams.keys(), ...to.searchParams.keys()])) {
    const values = to.searchParams.getAll(name);
    if (`${values}` !== `${from.searchParams.getAll(name)}`) replaceAll(url.searchParams, name, values);
  }
  return url;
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
  for (const details of old.querySelectorAll("details[open]")) {
    const successor = fresh.querySelector(`#${details.id}`);
    successor?.setAttribute("open", "");
    const [list, next] = [details, successor].map((each) => each?.querySelector("[data-values]"));
    if (list && next) list.dataset.values = next.dataset.values;
    for (const kept of details.querySelector("[data-loaded]") ? ["[data-values]", "[type=search]"] : []) {
      successor?.querySelector(kept)?.replaceWith(details.querySelector(kept));
    }
  }
  for (const plot of old.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
  old.replaceWith(fresh);
  if (!focused) return;
  const selector = selectorOf(focused);
  const successor = (selector && fresh.querySelector(selector)) || fresh.querySelector("#result h2");
  if (successor?.matches("h2")) successor.tabIndex = -1;
  successor?.focus({ preventScroll: true });
  if (scrolled) successor?.closest(".choices")?.scrollTo(0, scrolled);
}

// `record` is the method of `history` that takes the new URL. Returns whether the view changed.
export async function go(url, { record = "pushState" } = {}) {
  loading?.abort(); // The server then cancels that query.
  const { signal } = (loading = new AbortController());
  pending = url;
  byId("explorer").ariaBusy = "true";
  let page;
  try {
    const response = await fetch(url, { signal });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    if (signal.aborted) return false;
  }
  const fresh = page?.getElementById("explorer");
  pending = undefined;
  byId("explorer").ariaBusy = null;
  byId("offline").hidden = Boolean(fresh);
  if (!fresh) return false;

  if (record) history[record](null, "", fresh.dataset.url || url);
  document.title = page.title;
  byId("explorer").dataset.url = fresh.dataset.url;
  // Replacing a date field would interrupt whoever is typing in it.
  const isTyping = record && document.activeElement.type === "date";
  for (const part of ["#pages", ...(isTyping ? [".questions", "#result"] : ["#explorer"])]) {
    const [old, successor] = [document, page].map((each) => each.querySelector(part));
    if (old && successor) swap(old, successor);
  }
  // The search box looks in the wikis that are chosen.
  for (const wiki of document.querySelectorAll("#find [name=wiki]")) wiki.remove();
  byId("find").prepend(...page.querySelectorAll("#find [name=wiki]"));
  byId("announcer").textContent = byId("result")?.querySelector("h2").textContent ?? "";
  document.dispatchEvent(new Event("viewchange"));
  return true;
}
