import "./styles/index.css";
import htmx from "htmx.org";
import "./finder";

Object.assign(htmx.config, {
  allowEval: false,
  allowScriptTags: false,
  includeIndicatorStyles: false,
  // Back asks the server again: a stored copy could outlive the reader's access.
  historyCacheSize: 0,
  refreshOnHistoryMiss: true,
});

function closest(event: Event, selector: string): HTMLElement | null {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

function closeMenus(except: Element | null): void {
  for (const menu of document.querySelectorAll<HTMLDetailsElement>("details.menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

function showFailure(message: string): void {
  const notice = Object.assign(document.createElement("div"), {
    className: "notice notice-error",
    textContent: message,
  });
  document.getElementById("notices")?.replaceChildren(notice);
}

async function copy(button: HTMLElement): Promise<void> {
  const text = button.dataset.copy ?? "";
  const label = button.querySelector("span");
  if (!navigator.clipboard || !label) {
    prompt("Copy this:", text); // browsers keep the clipboard from pages on plain HTTP
    return;
  }
  await navigator.clipboard.writeText(text);
  const before = (button.dataset.label ??= label.textContent);
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = before), 1500);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
});

document.addEventListener("click", (event) => {
  closeMenus(closest(event, "details.menu"));
  const button = closest(event, "[data-copy]");
  if (button) void copy(button);
});

document.addEventListener("submit", (event) => {
  const busy = closest(event, "[data-busy]")?.dataset.busy;
  if (busy && event.submitter) event.submitter.textContent = busy;
});

document.addEventListener("htmx:beforeSwap", (event) => {
  const { detail } = event as CustomEvent<{ xhr: XMLHttpRequest; shouldSwap: boolean }>;
  if (new URL(detail.xhr.responseURL).pathname === "/accounts/login/") {
    detail.shouldSwap = false;
    location.reload();
  } else if (detail.xhr.status >= 400) {
    const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
    showFailure(page.querySelector("[data-error]")?.textContent ?? "The server refused that.");
  } else {
    document.querySelector("#notices .notice-error")?.remove();
  }
});

document.addEventListener("htmx:sendError", () => showFailure("The server does not answer."));

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.matches("[data-tick-all]")) {
    for (const box of target.form?.querySelectorAll<HTMLInputElement>("tbody [type=checkbox]") ??
      []) {
      box.checked = target.checked;
    }
  }
});

const waiting = document.querySelector<HTMLFormElement>("[data-resend]");
if (waiting) setTimeout(() => waiting.submit(), 1000);
