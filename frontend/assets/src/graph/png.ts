// Exports the graph as a PNG image.
import { toBlob } from "html-to-image";
import { config } from "./config";
import type { Rectangle } from "./geometry";

const MARGIN = 40;
const MAX_CANVAS_SIDE = 16_000; // Browsers refuse a bigger canvas.

/** Downloads an image of everything within the bounds, including what is off the screen. */
export async function downloadPng(bounds: Rectangle, fileName: string): Promise<void> {
  const viewport = document.querySelector<HTMLElement>(".react-flow__viewport");
  if (!viewport) return;
  const width = bounds.width + 2 * MARGIN;
  const height = bounds.height + 2 * MARGIN;
  const image = await toBlob(viewport, {
    width,
    height,
    fontEmbedCSS: await embeddedFontCss(),
    pixelRatio: Math.min(2, MAX_CANVAS_SIDE / Math.max(width, height)),
    backgroundColor: getComputedStyle(document.body).backgroundColor,
    style: { transform: `translate(${MARGIN - bounds.x}px, ${MARGIN - bounds.y}px)` },
    // Without this list, html-to-image copies all of Tabler's CSS variables onto every element.
    includeStyleProperties: [...getComputedStyle(viewport)].filter(
      (name) => !name.startsWith("--"),
    ),
  });
  if (!image) throw new Error("The graph is too big for an image.");
  download(image, fileName);
}

function download(file: Blob, fileName: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Returns a font-face rule with the font as a data URL. html-to-image could find the font itself,
 * but it sets a base URL to do so, which the content security policy forbids.
 */
async function embeddedFontCss(): Promise<string> {
  const response = await fetch(config.fontUrl);
  const bytes = new Uint8Array(await response.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `@font-face { font-family: Inter; font-weight: 100 900; src: url(data:font/woff2;base64,${base64}); }`;
}
