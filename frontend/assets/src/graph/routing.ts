// The path of each line, once the boxes have their places.
import { type Box, expanderReach, rowAnchor } from "./boxes";
import type { Placement, Point } from "./layout";
import { type Line, pairsOf, type Scene } from "./scene";

export interface Route {
  line: Line;
  path: string;
  arrow: string;
}

const BACKWARD_OFFSET = 9; // keeps a returning line apart from the one that goes out
const ARROW = 7;

export function routesOf(scene: Scene, placement: Placement): Route[] {
  const boxes = new Map(scene.boxes.map((box) => [box.id, box]));
  const offsets = offsetsThroughScripts(scene, placement, boxes);
  return scene.lines.map((line) => {
    const pairs = pairsOf(line.boxes);
    const pieces = pairs.map(([from, to], n) => {
      const offset = offsets.get(line) ?? 0;
      const start =
        attachment(boxes.get(from), n === 0 ? line : undefined, "from") + (n ? offset : 0);
      const isLast = n === pairs.length - 1;
      const end =
        attachment(boxes.get(to), isLast ? line : undefined, "to") + (isLast ? 0 : offset);
      return piece(placement, from, to, start, end, boxes.get(to));
    });
    const { x, y, heading } = pieces.at(-1)?.tip ?? { x: 0, y: 0, heading: 1 };
    const arrow = `M${x},${y} l${-heading * ARROW},-4 v8 z`;
    return { line, path: pieces.map(({ path }) => path).join(" "), arrow };
  });
}

function attachment(box: Box | undefined, line: Line | undefined, end: "from" | "to"): number {
  const column = line?.traced ? line.link?.[end] : undefined;
  if (box?.kind === "card" && column && column !== box.card.id) return rowAnchor(box, column);
  return box?.anchor ?? 0;
}

/** Traced lines that share a script pass it side by side, in the order of their ends. */
function offsetsThroughScripts(
  scene: Scene,
  placement: Placement,
  boxes: Map<string, Box>,
): Map<Line, number> {
  const height = (line: Line, place: number, end: "from" | "to") => {
    const id = line.boxes[place] ?? "";
    return (placement.places[id]?.y ?? 0) + attachment(boxes.get(id), line, end);
  };
  const order = (line: Line) => height(line, 0, "from") + height(line, 2, "to");
  const through = scene.lines
    .filter((line) => line.boxes.length === 3)
    .sort((a, b) => order(a) - order(b));
  const offsets = new Map<Line, number>();
  for (const script of new Set(through.map((line) => line.boxes[1]))) {
    const lines = through.filter((line) => line.boxes[1] === script);
    const step = Math.min(4, 14 / lines.length);
    lines.forEach((line, n) => offsets.set(line, (n - (lines.length - 1) / 2) * step));
  }
  return offsets;
}

function piece(
  placement: Placement,
  from: string,
  to: string,
  start: number,
  end: number,
  target?: Box,
) {
  const [a, b] = [placement.places[from], placement.places[to]];
  if (!a || !b) return { path: "", tip: undefined };
  if (from === to) {
    // A self-feed leaves on the right and comes back to the same side.
    const x = a.x + a.width;
    const [out, back] = start === end ? [a.y + start - 9, a.y + end + 9] : [a.y + start, a.y + end];
    const path = `M${x},${out} C${x + 40},${out - 6} ${x + 40},${back + 6} ${x + ARROW},${back}`;
    return { path, tip: { x, y: back, heading: -1 } };
  }
  const heading = b.x + b.width / 2 >= a.x + a.width / 2 ? 1 : -1;
  const drop = heading < 0 ? BACKWARD_OFFSET : 0;
  const first = { x: heading > 0 ? a.x + a.width : a.x, y: a.y + start + drop };
  const reach =
    end === target?.anchor ? expanderReach(target, heading > 0 ? "upstream" : "downstream") : 0;
  const tip = {
    x: heading > 0 ? b.x - reach : b.x + b.width + reach,
    y: b.y + end + drop,
    heading,
  };
  const lane = placement.lanes[`${from}>${to}`] ?? [];
  return { path: curve([first, ...lane, { x: tip.x - heading * 2, y: tip.y }]), tip };
}

function curve(points: Point[]): string {
  return points
    .map(({ x, y }, n) => {
      const before = points[n - 1];
      if (!before) return `M${x},${y}`;
      const middle = (before.x + x) / 2;
      return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
    })
    .join(" ");
}
