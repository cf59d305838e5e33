// A diagram is the nodes and edges to draw, with their contents and sizes but no positions.
import type { Column, Direction, Effect, GraphEntity, Link, Page, Tag } from "../api";
import type { Size } from "../geometry";

export interface Diagram {
  nodes: DiagramNode[];
  edges: DiagramEdge[];
}

export type DiagramNode = CardNode | ChipNode | PlaceholderNode;

interface BaseNode extends Size {
  id: string;
  /** The distance from the top of the node to where its edges attach. */
  handleY: number;
  /** Whether a column is being traced and this node is not on the trace. */
  dimmed: boolean;
  /** The title of the frame that is drawn around this node and others of its group. */
  group?: string;
}

interface EntityNode extends BaseNode {
  entity: GraphEntity;
  isSeed: boolean;
  nameLines: string[];
}

/** A dataset or a business term, with its tags and columns. */
export interface CardNode extends EntityNode {
  kind: "card";
  subtitle: string;
  /** The tags that fit on the card. */
  visibleTags: Tag[];
  /** The traced columns, which are shown even when the card is folded. */
  pinnedRows: ColumnRow[];
  /** How many traced columns there are besides the pinned ones. */
  moreTracedCount: number;
  /** The current page of columns, or null if the card is folded. */
  columnPage: ColumnPage | null;
  pageRows: ColumnRow[];
  isPaged: boolean;
}

/** A script or a job. */
export interface ChipNode extends EntityNode {
  kind: "chip";
}

/** A stand-in for entities that are not drawn: "N more", or "N hidden" for lack of access. */
export interface PlaceholderNode extends BaseNode {
  kind: "more" | "hidden";
  count: number;
  /** Whose neighbours it stands for. Without this, it stands for further seeds. */
  neighboursOf?: { entity: GraphEntity; direction: Direction };
}

export interface ColumnRow extends Column {
  /** The name, shortened to fit the card. */
  label: string;
  traced: boolean;
}

export interface ColumnPage extends Page<Column> {
  filter: string;
}

/** The page of columns of each card that the user has unfolded, or null for one they folded. */
export type ColumnPages = Record<number, ColumnPage | null>;

export interface DiagramEdge {
  id: string;
  /** The source and the target. A traced edge can pass through a script between them. */
  nodeIds: string[];
  /** The lineage that the edge shows. An edge to or from a placeholder has none. */
  link?: Link;
  effect: Effect | "none";
  traced: boolean;
}
