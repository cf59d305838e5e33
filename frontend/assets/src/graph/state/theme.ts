import { useEffect, useState } from "react";

/** Returns the page's theme, "light" or "dark", and renders again when it changes. */
export function useTheme(): string | undefined {
  const html = document.documentElement;
  const [theme, setTheme] = useState(html.dataset.bsTheme);
  useEffect(() => {
    const observer = new MutationObserver(() => setTheme(html.dataset.bsTheme));
    observer.observe(html, { attributeFilter: ["data-bs-theme"] });
    return () => observer.disconnect();
  }, []);
  return theme;
}

/** Returns a function that gives the colour of a CSS variable in the current theme. */
export function resolveColours(variables: string[]): (variable: string) => string {
  const colours = new Map(variables.map((variable) => [variable, computedColour(variable)]));
  return (variable) => colours.get(variable) ?? "";
}

function computedColour(variable: string): string {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
