// Copies the text in a button's data-copy attribute when the button is clicked.
import { closestToTarget } from "./events";

async function copyToClipboard(button: HTMLElement): Promise<void> {
  const text = button.dataset.copy ?? "";
  const label = button.querySelector("span");
  if (!navigator.clipboard || !label) {
    prompt("Copy this:", text); // Browsers offer no clipboard to pages on plain HTTP.
    return;
  }
  await navigator.clipboard.writeText(text);
  button.dataset.label ??= label.textContent;
  const originalLabel = button.dataset.label;
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = originalLabel), 1500);
}

document.addEventListener("click", (event) => {
  const button = closestToTarget(event, "[data-copy]");
  if (button) void copyToClipboard(button);
});
