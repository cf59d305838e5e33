// Asks the layout worker for the positions of a diagram's nodes.
import { config } from "../config";
import { segmentId, segmentsOf } from "../diagram/edges";
import type { Diagram } from "../diagram/types";
import type { Layout, LayoutRequest } from "./types";

let worker = new Worker(config.layoutWorkerUrl);
let isRunning = false;
let cached: { key: string; layout: Layout } | undefined;

/** Lays out a diagram. A new call cancels an unfinished one, whose promise then never settles. */
export function computeLayout(diagram: Diagram): Promise<Layout> {
  const request = toRequest(diagram);
  const key = JSON.stringify(request);
  if (isRunning) restartWorker();
  if (cached?.key === key) return Promise.resolve(cached.layout);
  isRunning = true;
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data: layout }: MessageEvent<Layout>) => {
      isRunning = false;
      cached = { key, layout };
      resolve(layout);
    };
    worker.onerror = () => reject(new Error("These cards could not be laid out. Try the table."));
    worker.postMessage(request);
  });
}

function toRequest(diagram: Diagram): LayoutRequest {
  const segments = diagram.edges
    .flatMap((edge) => segmentsOf(edge.nodeIds))
    .filter(({ source, target }) => source !== target);
  const uniqueSegments = new Map(segments.map((segment) => [segmentId(segment), segment]));
  return {
    nodes: diagram.nodes.map(({ id, width, height, group }) => ({ id, width, height, group })),
    segments: [...uniqueSegments.values()],
  };
}

function restartWorker(): void {
  worker.terminate();
  worker = new Worker(config.layoutWorkerUrl);
  isRunning = false;
}
