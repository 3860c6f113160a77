// Keeps the list live. The server renders it, so that titles are escaped in one place.
// Only what differs is changed, so that selected text, the focus and an open menu all stay.

const live = document.getElementById("live");

function isSelected(node) {
  return !getSelection().isCollapsed && getSelection().containsNode(node, true);
}

// Names each child by its data-key, or else by its place among those of its tag.
function keyed(parent) {
  const counts = {};
  return new Map([...parent.childNodes].map((node) => {
    const name = `${node.nodeName} ${node.dataset?.key ?? ""}`;
    counts[name] = (counts[name] ?? 0) + 1;
    return [`${name} ${counts[name]}`, node];
  }));
}

function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (!isSelected(node) || !node.data.trim()) node.data = fresh.data;
    return;
  }
  if (node.open) fresh.open = true; // What the reader has unfolded stays so.
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  const old = keyed(node);
  const children = [...keyed(fresh)].map(([key, child]) => {
    if (old.has(key)) update(old.get(key), child);
    return old.get(key) ?? child;
  });
  for (const child of old.values()) if (!children.includes(child)) child.remove();
  children.forEach((child, place) => {
    // Moving a node would clear its selection or focus, so the others move around it.
    const stays = child.parentNode === node && (isSelected(child) || child.contains(document.activeElement));
    while (stays && node.childNodes[place] !== child) node.childNodes[place].remove();
    if (node.childNodes[place] !== child) node.insertBefore(child, node.childNodes[place] ?? null);
  });
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(8000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    update(live, page.getElementById("live"));
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
}

// After Back, a browser restores the choice that led away from this list.
addEventListener("pageshow", () => live.querySelector("form")?.reset());
if (!("past" in live.dataset)) setInterval(refresh, 5000);
