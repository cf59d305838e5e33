// The search box: "/" focuses it, and the arrow keys walk its suggestions.
const box = document.querySelector<HTMLInputElement>("#finder");

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select");
  if (event.key === "/" && !typing && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box?.focus();
    box?.select();
  }
});

box?.form?.addEventListener("keydown", (event) => {
  const stops = [box, ...document.querySelectorAll<HTMLElement>("#suggestions a")];
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    event.preventDefault();
    const here = stops.findIndex((stop) => stop === document.activeElement);
    stops[(here + move + stops.length) % stops.length]?.focus();
  } else if (event.key === "Escape" && stops.length > 1) {
    event.preventDefault();
    box.focus();
    document.getElementById("suggestions")?.replaceChildren();
  }
});

// Safari does not focus a link that is clicked, so the list would close before the click lands.
document.getElementById("suggestions")?.addEventListener("mousedown", (e) => e.preventDefault());

export {};
