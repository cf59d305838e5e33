// Keyboard control of the search box: "/" focuses it, and the arrow keys move through suggestions.
import { closestToTarget } from "./events";

const input = document.querySelector<HTMLInputElement>("#finder");

document.addEventListener("keydown", (event) => {
  const isTyping = closestToTarget(event, "input, textarea, select");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    input?.focus();
    input?.select();
  }
});

input?.form?.addEventListener("keydown", (event) => {
  const suggestions = document.querySelectorAll<HTMLElement>("#suggestions a");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    const items = [input, ...suggestions];
    const current = items.findIndex((item) => item === document.activeElement);
    const next = (current + step + items.length) % items.length;
    items[next]?.focus();
  } else if (event.key === "Escape" && suggestions.length > 0) {
    event.preventDefault();
    input.focus();
    document.getElementById("suggestions")?.replaceChildren();
  }
});

// Safari does not focus a link that is clicked, so the list would close before the click lands.
document.getElementById("suggestions")?.addEventListener("mousedown", (event) => {
  event.preventDefault();
});
