// Shortcuts, and lighting a claim together with its evidence. Every page works without this.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const help = document.getElementById("help");
const TYPING = "textarea, select, input:not([type=radio], [type=checkbox])";

// A control takes a shortcut by its `data-key`. The help lists those on the page.
function press(control) {
  const folded = control.closest("details");
  if (folded) folded.open = true;
  if (control.matches(TYPING)) control.focus();
  else control.click();
}

function step(by) {
  const stops = all("[data-stop]");
  const at = stops.indexOf(document.activeElement);
  stops[at < 0 ? 0 : Math.max(0, Math.min(stops.length - 1, at + by))]?.focus();
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches(TYPING);
  if (event.isComposing) return;
  if (typing && event.key === "Escape") return event.target.blur();
  if (typing && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    return event.target.form?.querySelector("[data-send]")?.click();
  }
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "?") help.togglePopover();
  else if (help.matches(":popover-open")) return;
  else if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else {
    const control = all("[data-key]").find((one) => one.dataset.key === event.key);
    // A key that is held down must not label or approve one answer after another.
    if (!control || event.repeat) return;
    press(control);
  }
  event.preventDefault();
});

for (const control of all("[data-key]")) {
  const key = document.createElement("dt");
  key.appendChild(document.createElement("kbd")).textContent = control.dataset.key;
  const meaning = document.createElement("dd");
  meaning.textContent = control.getAttribute("aria-label") ?? control.textContent.trim();
  help.querySelector("dl").append(key, meaning);
  control.setAttribute("aria-keyshortcuts", control.dataset.key);
}
document.documentElement.classList.add("keys");

function light(event) {
  const numbers = event.target.closest?.("[data-claims]")?.dataset.claims.split(" ") ?? [];
  for (const one of all(".lit")) one.classList.remove("lit");
  for (const number of numbers) for (const one of all(`[data-claims~="${number}"]`)) one.classList.add("lit");
}
document.addEventListener("mouseover", light);
document.addEventListener("focusin", light);
