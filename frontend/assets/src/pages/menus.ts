// Closes drop-down menus on Escape, or on a click outside them.
import { closestToTarget } from "./events";

function closeMenusExcept(kept: Element | null): void {
  for (const menu of document.querySelectorAll<HTMLDetailsElement>("details.menu[open]")) {
    if (menu !== kept) menu.open = false;
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenusExcept(null);
});

document.addEventListener("click", (event) => {
  closeMenusExcept(closestToTarget(event, "details.menu"));
});
