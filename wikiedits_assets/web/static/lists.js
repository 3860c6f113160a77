// Acts on what is chosen from a list. Arrows and letters change a closed list at every step, so
// their choice waits for Enter.

export function whenChosen(selector, act) {
  let lastStep = -Infinity;
  document.addEventListener("keydown", (event) => {
    if (!event.target.matches(selector)) return;
    if (event.key !== "Enter") lastStep = event.timeStamp;
    else if (!event.target.selectedOptions[0].defaultSelected) {
      event.preventDefault();
      act(event.target);
    }
  });
  document.addEventListener("change", ({ target, timeStamp }) => {
    if (target.matches(selector) && timeStamp - lastStep > 100) act(target);
  });
}
