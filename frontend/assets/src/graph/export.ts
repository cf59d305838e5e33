import { toBlob } from "html-to-image";
import type { Rectangle } from "./layout";

const MARGIN = 40;
const LARGEST_SIDE = 16_000; // browsers refuse a bigger canvas

/** The whole graph, not only what is on the screen. */
export async function savePng(bounds: Rectangle, name: string): Promise<void> {
  const viewport = document.querySelector<HTMLElement>(".react-flow__viewport");
  if (!viewport) return;
  const [width, height] = [bounds.width + 2 * MARGIN, bounds.height + 2 * MARGIN];
  const image = await toBlob(viewport, {
    width,
    height,
    fontEmbedCSS: await embeddedFont(),
    pixelRatio: Math.min(2, LARGEST_SIDE / Math.max(width, height)),
    backgroundColor: getComputedStyle(document.body).backgroundColor,
    style: { transform: `translate(${MARGIN - bounds.x}px, ${MARGIN - bounds.y}px)` },
    // Without a list it copies every one of Tabler's variables onto every element.
    includeStyleProperties: [...getComputedStyle(viewport)].filter(
      (name) => !name.startsWith("--"),
    ),
  });
  if (!image) throw new Error("The graph is too big for an image.");
  const href = URL.createObjectURL(image);
  Object.assign(document.createElement("a"), { href, download: `${name}-lineage.png` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The library's own search for fonts sets a base URL, which our security policy forbids. */
async function embeddedFont(): Promise<string> {
  const font = await fetch(document.getElementById("graph")?.dataset.font ?? "");
  const data = btoa(
    Array.from(new Uint8Array(await font.arrayBuffer()), (b) => String.fromCharCode(b)).join(""),
  );
  return `@font-face { font-family: Inter; font-weight: 100 900; src: url(data:font/woff2;base64,${data}); }`;
}
