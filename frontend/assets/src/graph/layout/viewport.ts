// Chooses the pan and zoom at which a layout is shown.
import type { Viewport } from "@xyflow/react";
import { boundingBox, clamp, type Rectangle, type Size } from "../geometry";
import type { Layout } from "./types";

const MIN_READABLE_ZOOM = 0.8;
const MAX_INITIAL_ZOOM = 1.1;
const MARGIN = 44;

export function layoutBounds(layout: Layout): Rectangle {
  const waypoints = Object.values(layout.waypoints)
    .flat()
    .map((point) => ({ ...point, width: 0, height: 0 }));
  return boundingBox([
    ...Object.values(layout.nodes),
    ...Object.values(layout.groups),
    ...waypoints,
  ]);
}

/** Returns a viewport that shows the whole layout if it is readable, or else centres on a node. */
export function initialViewport(layout: Layout, nodeId: string, screen: Size): Viewport {
  const bounds = layoutBounds(layout);
  const node = layout.nodes[nodeId] ?? bounds;
  const zoomToFit = Math.min(
    (screen.width - 2 * MARGIN) / bounds.width,
    (screen.height - 2 * MARGIN) / bounds.height,
  );
  const zoom = clamp(zoomToFit, MIN_READABLE_ZOOM, MAX_INITIAL_ZOOM);
  function panAlong(axis: "x" | "y", size: "width" | "height"): number {
    const start = bounds[axis] * zoom;
    const spareRoom = screen[size] - bounds[size] * zoom;
    if (spareRoom >= 0) return spareRoom / 2 - start;
    const centredOnNode = screen[size] / 2 - (node[axis] + node[size] / 2) * zoom;
    return clamp(centredOnNode, spareRoom - MARGIN - start, MARGIN - start);
  }
  return { x: panAlong("x", "width"), y: panAlong("y", "height"), zoom };
}

/**
 * Returns the viewport that keeps a node at the same place on the screen when the layout changes,
 * or undefined if the node is not in both layouts.
 */
export function viewportKeepingNode(
  viewport: Viewport,
  nodeId: string,
  oldLayout: Layout,
  newLayout: Layout,
): Viewport | undefined {
  const oldPosition = oldLayout.nodes[nodeId];
  const newPosition = newLayout.nodes[nodeId];
  if (!oldPosition || !newPosition) return undefined;
  return {
    x: viewport.x + (oldPosition.x - newPosition.x) * viewport.zoom,
    y: viewport.y + (oldPosition.y - newPosition.y) * viewport.zoom,
    zoom: viewport.zoom,
  };
}
