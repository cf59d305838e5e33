// The one function through which the graph is laid out.
import { pairsOf, type Scene } from "./scene";

export interface Point {
  x: number;
  y: number;
}

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Request {
  boxes: { id: string; width: number; height: number; group?: string }[];
  pairs: [string, string][];
}

export interface Placement {
  places: Record<string, Rectangle>;
  lanes: Record<string, Point[]>;
  groups: Record<string, Rectangle>;
}

const script = document.getElementById("graph")?.dataset.layout ?? "";
let worker = new Worker(script);
let busy = false;
let last: { request: string; placement: Placement } | undefined;

/** A call ends the one before it, whose promise then never settles. */
export function layOut(scene: Scene): Promise<Placement> {
  const pairs = scene.lines.flatMap((line) => pairsOf(line.boxes)).filter(([a, b]) => a !== b);
  const request: Request = {
    boxes: scene.boxes.map(({ id, width, height, group }) => ({ id, width, height, group })),
    pairs: [...new Map(pairs.map((pair) => [pair.join(">"), pair])).values()],
  };
  const key = JSON.stringify(request);
  if (busy) {
    worker.terminate();
    worker = new Worker(script);
    busy = false;
  }
  if (last?.request === key) return Promise.resolve(last.placement);
  busy = true;
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }: MessageEvent<Placement>) => {
      busy = false;
      last = { request: key, placement: data };
      resolve(data);
    };
    worker.onerror = () => reject(new Error("These cards could not be laid out. Try the table."));
    worker.postMessage(request);
  });
}
