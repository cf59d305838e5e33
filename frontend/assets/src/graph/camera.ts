// Where the view opens, and how it stays put when the layout changes.
import type { Viewport } from "@xyflow/react";
import type { Placed } from "./flow";
import type { Rectangle } from "./layout";
import { clamp } from "./sizes";

const READABLE_ZOOM = 0.8;
const MARGIN = 44;

export function boundsOf({ placement }: Placed): Rectangle {
  const lanes = Object.values(placement.lanes)
    .flat()
    .map((point) => ({ ...point, width: 0, height: 0 }));
  const all = [...Object.values(placement.places), ...Object.values(placement.groups), ...lanes];
  const least = (of: (box: Rectangle) => number) =>
    all.reduce((low, box) => Math.min(low, of(box)), Infinity);
  const [x, y] = [least((box) => box.x), least((box) => box.y)];
  return {
    x,
    y,
    width: -least((b) => -b.x - b.width) - x,
    height: -least((b) => -b.y - b.height) - y,
  };
}

/** All of it if it is then still readable; else as much as fits around the focus. */
export function openingView(
  placed: Placed,
  focus: string,
  screen: { width: number; height: number },
): Viewport {
  const bounds = boundsOf(placed);
  const centre = placed.placement.places[focus] ?? bounds;
  const fitting = Math.min(
    (screen.width - 2 * MARGIN) / bounds.width,
    (screen.height - 2 * MARGIN) / bounds.height,
  );
  const zoom = clamp(fitting, READABLE_ZOOM, 1.1);
  function offset(start: "x" | "y", size: "width" | "height"): number {
    const room = screen[size] - bounds[size] * zoom;
    if (room >= 0) return room / 2 - bounds[start] * zoom;
    const centred = screen[size] / 2 - (centre[start] + centre[size] / 2) * zoom;
    return clamp(centred, room - MARGIN - bounds[start] * zoom, MARGIN - bounds[start] * zoom);
  }
  return { x: offset("x", "width"), y: offset("y", "height"), zoom };
}

export function heldStill(
  view: Viewport,
  box: string,
  before: Placed,
  after: Placed,
): Viewport | undefined {
  const [was, is] = [before.placement.places[box], after.placement.places[box]];
  if (!was || !is) return undefined;
  return {
    ...view,
    x: view.x + (was.x - is.x) * view.zoom,
    y: view.y + (was.y - is.y) * view.zoom,
  };
}
