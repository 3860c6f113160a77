// Suggests editors and pages as one types in the search box.

const form = document.getElementById("find");
const [box, list] = [form.elements.q, document.getElementById("suggestions")];
const chosen = () => list.querySelector("[aria-selected=true]");
let waiting;
let loading;

function show(html) {
  list.innerHTML = html; // The server has escaped the wiki's text.
  list.hidden = !list.firstElementChild;
  box.ariaExpanded = String(!list.hidden);
  box.removeAttribute("aria-activedescendant");
}

function close() {
  clearTimeout(waiting);
  loading?.abort(); // The server then cancels that query.
  show("");
}

async function suggest() {
  const { signal } = (loading = new AbortController());
  try {
    const response = await fetch(`${form.dataset.suggestions}?${new URLSearchParams(new FormData(form))}`, { signal });
    show(response.ok ? await response.text() : "");
  } catch {
    if (!signal.aborted) show("");
  }
}

function step(by) {
  const options = [null, ...list.children];
  const next = options.at((options.indexOf(chosen()) + by) % options.length);
  for (const option of list.children) option.ariaSelected = String(option === next);
  box.setAttribute("aria-activedescendant", next?.id ?? "");
}

box.addEventListener("input", () => {
  clearTimeout(waiting);
  loading?.abort();
  chosen()?.removeAttribute("aria-selected");
  if (box.value.trim()) waiting = setTimeout(suggest, 150);
  else close();
});

box.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") step(event.key === "ArrowDown" ? 1 : -1);
  else if (event.key === "Escape") close();
  else if (event.key === "Enter" && chosen()) chosen().click();
  else return;
  event.preventDefault();
});

// The box keeps the focus, or the list would close before the click arrived.
list.addEventListener("mousedown", (event) => event.preventDefault());
box.addEventListener("blur", close);
if (box.value && box === document.activeElement) suggest(); // Typed before this script ran.
