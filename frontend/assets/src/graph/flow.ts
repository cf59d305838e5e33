// A placed scene as React Flow's nodes and edges.
import { type Edge, type Node, Position } from "@xyflow/react";
import type { Box } from "./boxes";
import { CHANGE_TONES } from "./changes";
import type { Placement } from "./layout";
import { routesOf } from "./routing";
import type { Line, Scene } from "./scene";

export interface Placed {
  scene: Scene;
  placement: Placement;
}

export function nodesOf({ scene, placement }: Placed): Node[] {
  const frames = Object.entries(placement.groups).map(([title, { x, y, width, height }]): Node => ({
    id: `frame:${title}`,
    type: "frame",
    position: { x, y: y - 8 },
    width,
    height: height + 8,
    zIndex: -1,
    data: { title },
  }));
  const boxes = scene.boxes.map((box): Node => {
    const { x = 0, y = 0 } = placement.places[box.id] ?? {};
    return {
      id: box.id,
      type: box.kind,
      position: { x, y },
      width: box.width,
      height: box.height,
      // Given sizes and handles, React Flow draws without waiting to measure.
      measured: { width: box.width, height: box.height },
      handles: [
        { type: "target", position: Position.Left, x: 0, y: box.anchor },
        { type: "source", position: Position.Right, x: box.width, y: box.anchor },
      ],
      data: { box },
    };
  });
  // Left to right, so that Tab follows the flow.
  return [
    ...frames,
    ...boxes.sort((a, b) => a.position.x - b.position.x || a.position.y - b.position.y),
  ];
}

export function edgesOf(
  { scene, placement }: Placed,
  colourOf: (variable: string) => string,
): Edge[] {
  const isTracing =
    scene.lines.some((line) => line.traced) || scene.boxes.some((box) => box.dimmed);
  const boxes = new Map(scene.boxes.map((box) => [box.id, box]));
  return routesOf(scene, placement).map((route) => {
    const { line } = route;
    const change = line.link?.change;
    const tone = change
      ? CHANGE_TONES[change]
      : line.effect === "indirect"
        ? "--caution"
        : line.traced && line.effect === "direct"
          ? "--accent"
          : "--wire";
    return {
      id: line.id,
      type: "line",
      source: line.boxes[0] ?? "",
      target: line.boxes.at(-1) ?? "",
      focusable: line.link !== undefined,
      ariaLabel: describeLine(line, boxes),
      data: {
        route,
        ink: { colour: colourOf(tone), faint: isTracing && !line.traced && line.effect !== "none" },
      },
    };
  });
}

export function describeLine(line: Line, boxes: Map<string, Box>): string {
  const ends = [line.link?.from, line.link?.to];
  const names = [line.boxes[0], line.boxes.at(-1)].map((id, n) => {
    const box = boxes.get(id ?? "");
    if (!box || !("card" in box)) return "more";
    const column = box.kind === "card" ? box.pinned.find((row) => row.id === ends[n]) : undefined;
    return column ? `${box.card.name}.${column.name}` : box.card.name;
  });
  return names.join(" to ");
}
