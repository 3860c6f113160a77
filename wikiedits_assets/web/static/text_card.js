// Adds a page's text and authors to its profile. They take longer than its charts, so they follow.

async function fill() {
  const card = document.getElementById("text-card");
  if (!card) return;
  const response = await fetch(card.dataset.source).catch(() => null);
  // The server has escaped the wiki's text. If it is not answering, the card's link stays.
  if (response?.status < 500) card.innerHTML = await response.text();
}

document.addEventListener("viewchange", fill);
fill();
