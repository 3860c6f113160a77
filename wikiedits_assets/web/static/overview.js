// Opens the overview of the wiki or the month that is chosen, and fetches the lists made from links.

// Arrows and letters change a closed list at every step, so there the choice waits for Enter.
let lastKey = -Infinity;
for (const list of document.querySelectorAll(".masthead select")) {
  list.addEventListener("keydown", ({ key, timeStamp }) => {
    if (key !== "Enter") lastKey = timeStamp;
    else if (!list.selectedOptions[0].defaultSelected) list.form.submit();
  });
  list.addEventListener("change", ({ timeStamp }) => timeStamp - lastKey > 100 && list.form.submit());
}
// Going back would otherwise show the choice that led away.
addEventListener("pageshow", () => document.querySelectorAll(".masthead form").forEach((form) => form.reset()));

const upkeep = document.getElementById("upkeep");
if (upkeep) {
  try {
    const response = await fetch(upkeep.dataset.source);
    if (response.ok) upkeep.innerHTML = await response.text();
    else upkeep.firstElementChild.textContent = `The links could not be read. ${(await response.json()).detail}`;
  } catch {
    upkeep.firstElementChild.textContent = "The links could not be read, as the server is not answering.";
  }
  upkeep.ariaBusy = null;
}
