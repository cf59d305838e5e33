import type { Segment } from "../diagram/edges";
import type { Diagram } from "../diagram/types";
import type { Point, Rectangle, Size } from "../geometry";

export interface LayoutNode extends Size {
  id: string;
  group?: string;
}

/** The message that the layout worker receives. It replies with a Layout. */
export interface LayoutRequest {
  nodes: LayoutNode[];
  segments: Segment[];
}

/** The positions of everything in a diagram. */
export interface Layout {
  /** By node id. */
  nodes: Record<string, Rectangle>;
  /** By segment id: the points that an edge passes through to avoid other nodes. */
  waypoints: Record<string, Point[]>;
  /** By group title. */
  groups: Record<string, Rectangle>;
}

export interface PositionedDiagram {
  diagram: Diagram;
  layout: Layout;
}
