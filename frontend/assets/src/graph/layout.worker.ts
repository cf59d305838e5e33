// dagre, off the main thread.
import dagre from "@dagrejs/dagre";
import type { Placement, Point, Rectangle, Request } from "./layout";

const GAP = 10;

function arrange({ boxes, pairs }: Request, grouped: boolean): Placement {
  const graph = new dagre.graphlib.Graph({ compound: grouped });
  graph.setGraph({
    rankdir: "LR",
    nodesep: grouped ? 30 : GAP,
    edgesep: 10,
    ranksep: grouped ? 40 : 60,
  });
  const linked = new Set(pairs.flat());
  const groups = new Set<string>();
  const loose = [];
  for (const box of boxes) {
    const group = grouped ? box.group : undefined;
    if (!linked.has(box.id) && !group) {
      loose.push(box);
      continue;
    }
    graph.setNode(box.id, { width: box.width, height: box.height });
    if (group) {
      groups.add(group);
      graph.setNode(`group:${group}`, {});
      graph.setParent(box.id, `group:${group}`);
    }
  }
  for (const [from, to] of pairs) graph.setEdge(from, to, {});
  if (graph.nodeCount()) dagre.layout(graph);

  function rectangle(id: string): Rectangle {
    const { x = 0, y = 0, width, height } = graph.node(id);
    return { x: x - width / 2, y: y - height / 2, width, height };
  }
  const placed = boxes.filter(({ id }) => graph.hasNode(id));
  const places = Object.fromEntries(placed.map(({ id }) => [id, rectangle(id)]));

  // A long line runs level past each column of boxes, in the lane that dagre kept for it.
  const columnWidths = new Map<number, number>();
  for (const { x, width } of Object.values(places)) {
    const centre = Math.round(x + width / 2);
    columnWidths.set(centre, Math.max(width, columnWidths.get(centre) ?? 0));
  }
  const lanes = pairs.map(([from, to]) => {
    const points: Point[] = graph.edge(from, to).points ?? [];
    const heading = Math.sign((points.at(-1)?.x ?? 0) - (points[0]?.x ?? 0));
    return points.slice(1, -1).flatMap(({ x, y }) => {
      const half = ((columnWidths.get(Math.round(x)) ?? 0) / 2) * heading;
      return half
        ? [
            { x: x - half, y },
            { x: x + half, y },
          ]
        : [];
    });
  });

  // dagre would stack boxes without lines in one tall column, so they form a grid below.
  const cell = { width: Math.max(...loose.map((box) => box.width)) + 70 };
  let top =
    Math.max(-3 * GAP, ...Object.values(places).map(({ y, height }) => y + height)) + 3 * GAP;
  for (let first = 0; first < loose.length; first += 4) {
    const row = loose.slice(first, first + 4);
    row.forEach(
      ({ id, width, height }, n) => (places[id] = { x: n * cell.width, y: top, width, height }),
    );
    top += Math.max(...row.map((box) => box.height)) + GAP;
  }
  return {
    places,
    lanes: Object.fromEntries(pairs.map((pair, n) => [pair.join(">"), lanes[n] ?? []])),
    groups: Object.fromEntries([...groups].map((group) => [group, rectangle(`group:${group}`)])),
  };
}

self.onmessage = ({ data }: MessageEvent<Request>) => {
  self.postMessage(
    arrange(
      data,
      data.boxes.some((box) => box.group),
    ),
  );
};
