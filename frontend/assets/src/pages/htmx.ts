// Configures htmx, and shows a notice when one of its requests fails.
import htmx from "htmx.org";

Object.assign(htmx.config, {
  allowEval: false,
  allowScriptTags: false,
  includeIndicatorStyles: false,
  // Back reloads the page, because a cached copy could show what the user may no longer see.
  historyCacheSize: 0,
  refreshOnHistoryMiss: true,
});

function showError(message: string): void {
  const notice = document.createElement("div");
  notice.className = "notice notice-error";
  notice.textContent = message;
  document.getElementById("notices")?.replaceChildren(notice);
}

document.addEventListener("htmx:beforeSwap", (event) => {
  const { detail } = event as CustomEvent<{ xhr: XMLHttpRequest; shouldSwap: boolean }>;
  const isSignedOut = new URL(detail.xhr.responseURL).pathname === "/accounts/login/";
  if (isSignedOut) {
    detail.shouldSwap = false;
    location.reload();
  } else if (detail.xhr.status >= 400) {
    const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
    showError(page.querySelector("[data-error]")?.textContent ?? "The server refused that.");
  } else {
    document.querySelector("#notices .notice-error")?.remove();
  }
});

document.addEventListener("htmx:sendError", () => showError("The server does not answer."));
