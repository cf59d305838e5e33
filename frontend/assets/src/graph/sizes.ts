// Sizes are worked out from the text, so that layout need not wait for the browser to measure.
// graph.css draws with the same numbers.
export const ROW = 24;
export const BAR = 30;
export const NAME_LINE = 17;
export const TAG_LINE = 22;
export const HEAD_PADDING = 31;
export const NAME_FONT = "600 13px Inter";
export const TEXT_FONT = "400 12px Inter";

const ruler = document.createElement("canvas").getContext("2d");

export function widthOf(text: string, font: string): number {
  if (!ruler) return text.length * 8;
  ruler.font = font;
  return Math.ceil(ruler.measureText(text).width);
}

/** Breaks a name after its separators where it can. Names differ at their ends, so none is cut. */
export function wrap(name: string, width: number, font: string): string[] {
  const text = name.replace(/\s/g, " ");
  const shortened = text.length > 240 ? `${text.slice(0, 120)}…${text.slice(-119)}` : text;
  const pieces = shortened
    .split(/(?<=[_\-./ ])/)
    .flatMap((piece) => (widthOf(piece, font) > width ? [...piece] : [piece]));
  const lines = [""];
  for (const piece of pieces) {
    const line = lines.pop() ?? "";
    lines.push(...(line && widthOf(line + piece, font) > width ? [line, piece] : [line + piece]));
  }
  return lines;
}

/** Leaves out the middle, which tells least. */
export function fit(text: string, width: number, font: string): string {
  let kept = Math.min(text.length, 200);
  let shown = text;
  while (kept > 4 && widthOf(shown, font) > width) {
    kept -= 1;
    shown = `${text.slice(0, Math.floor(kept * 0.4))}…${text.slice(-Math.ceil(kept * 0.6))}`;
  }
  return shown;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
