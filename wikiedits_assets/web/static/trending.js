// Keeps the list live. The server renders it, so that titles are escaped in one place.

async function refresh() {
  const live = document.getElementById("live");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(8000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("live");
    const focused = live.contains(document.activeElement) && document.activeElement.href;
    live.replaceChildren(...fresh.childNodes);
    [...live.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  }
}

if (document.getElementById("live")) setInterval(refresh, 5000);
