// Applies the light or dark theme, and switches it on request. This runs before the page is drawn,
// so that a dark page never flashes light.
const root = document.documentElement;
const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
root.dataset.bsTheme = localStorage.getItem("theme") ?? preferred;
root.classList.add("has-script");

document.addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("[data-theme-switch]")) {
    root.dataset.bsTheme = root.dataset.bsTheme === "dark" ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.bsTheme);
  }
});

export {};
