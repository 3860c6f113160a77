// Fetches the parts of a page that take longer than the rest, each from its `data-source`.

async function fill(part) {
  try {
    const response = await fetch(part.dataset.source);
    // The server has escaped the wiki's text.
    if (response.headers.get("Content-Type").startsWith("text/html")) part.innerHTML = await response.text();
    else part.append(` ${(await response.json()).detail}`);
  } catch {
    part.append(" The server is not answering.");
  }
  part.ariaBusy = null;
}

const fillAll = () => document.querySelectorAll("[data-source]").forEach(fill);
document.addEventListener("viewchange", fillAll);
fillAll();
