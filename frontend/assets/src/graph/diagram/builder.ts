import { DIRECTIONS, type Direction, type GraphEntity, type LineageGraph, type Link } from "../api";
import { segmentId, segmentsOf } from "./edges";
import { buildCard, buildChip, buildPlaceholder } from "./nodes";
import type {
  ColumnPage,
  ColumnPages,
  Diagram,
  DiagramEdge,
  DiagramNode,
  PlaceholderNode,
} from "./types";

export const GROUP_BY_PROVIDER = "(provider)";
const EFFECTS_WEAKEST_FIRST = ["none", "possible", "indirect", "direct"];

export interface DiagramOptions {
  focusId: number;
  columnPages: ColumnPages;
  showScripts: boolean;
  /** The name of a perspective, GROUP_BY_PROVIDER, or "" for no groups. */
  groupBy: string;
}

/** Turns the server's lineage graph and the user's options into sized nodes and their edges. */
export function buildDiagram(graph: LineageGraph, options: DiagramOptions): Diagram {
  return new DiagramBuilder(graph, options).build();
}

class DiagramBuilder {
  private nodes = new Map<string, DiagramNode>();
  private edges = new Map<string, DiagramEdge>();

  constructor(
    private graph: LineageGraph,
    private options: DiagramOptions,
  ) {}

  build(): Diagram {
    for (const entity of this.graph.nodes) this.addEntity(entity);
    for (const link of this.graph.links) this.addLink(link);
    this.addTrace();
    this.addPlaceholders();
    return { nodes: [...this.nodes.values()], edges: [...this.edges.values()] };
  }

  private addEntity(entity: GraphEntity): void {
    const { showScripts, groupBy } = this.options;
    if (entity.role !== "process") {
      const card = buildCard(entity, this.graph, this.columnPageOf(entity));
      card.group = groupBy === GROUP_BY_PROVIDER ? entity.parts[0] : entity.groups[groupBy];
      this.addNode(card);
    } else if (showScripts || this.graph.seeds.includes(entity.id)) {
      this.addNode(buildChip(entity, this.graph));
    }
  }

  /** Returns the columns that a card shows. Until the user chooses, only the focus is unfolded. */
  private columnPageOf(entity: GraphEntity): ColumnPage | null {
    const { columnPages, focusId } = this.options;
    const { firstColumns } = this.graph;
    if (entity.id in columnPages) return columnPages[entity.id] ?? null;
    return entity.id === focusId && firstColumns ? { ...firstColumns, filter: "" } : null;
  }

  /** Adds one edge for a link, or two if its script is drawn: into the script and out of it. */
  private addLink(link: Link): void {
    const via = this.visibleScriptId(link);
    if (!via) {
      this.addUntracedEdge({ ...link, via });
      return;
    }
    const script = this.nodes.get(`${via}`);
    if (script) script.group ??= this.nodes.get(`${link.to}`)?.group;
    this.addUntracedEdge({ ...link, to: via });
    this.addUntracedEdge({ ...link, from: via });
  }

  private visibleScriptId(link: Link): number | null {
    return this.options.showScripts && this.nodes.has(`${link.via}`) ? link.via : null;
  }

  private addUntracedEdge(link: Link): void {
    this.connect(`${link.from}`, `${link.to}`, link);
  }

  /** Adds the edges of the traced column, which replace the edges between the same nodes. */
  private addTrace(): void {
    const { trace } = this.graph;
    if (!trace) return;
    const cardIdByColumn = new Map<number, string>();
    for (const [cardId, { pinned }] of Object.entries(trace.cards)) {
      for (const column of pinned) cardIdByColumn.set(column.id, cardId);
    }
    for (const link of trace.links) {
      const via = this.visibleScriptId(link);
      const entityIds = via ? [link.from, via, link.to] : [link.from, link.to];
      const nodeIds = entityIds.map((id) => cardIdByColumn.get(id) ?? `${id}`);
      this.addEdge({
        id: `trace:${entityIds.join(">")}`,
        nodeIds,
        link: { ...link, via },
        effect: link.effect,
        traced: true,
      });
      for (const segment of segmentsOf(nodeIds)) this.edges.delete(segmentId(segment));
    }
  }

  private addPlaceholders(): void {
    for (const entity of this.graph.nodes) {
      if (!this.nodes.has(`${entity.id}`)) continue;
      for (const direction of DIRECTIONS) {
        const neighbours = entity[direction];
        if (!neighbours) continue;
        if (neighbours.opened) this.addPlaceholder("more", neighbours.waiting, entity, direction);
        this.addPlaceholder("hidden", neighbours.hidden, entity, direction);
      }
    }
    if (this.graph.moreSeeds) this.addNode(buildPlaceholder("more", this.graph.moreSeeds));
  }

  private addPlaceholder(
    kind: PlaceholderNode["kind"],
    count: number,
    entity: GraphEntity,
    direction: Direction,
  ): void {
    if (!count) return;
    const placeholder = buildPlaceholder(kind, count, { entity, direction });
    this.addNode(placeholder);
    if (direction === "upstream") this.connect(placeholder.id, `${entity.id}`);
    else this.connect(`${entity.id}`, placeholder.id);
  }

  private addNode(node: DiagramNode): void {
    this.nodes.set(node.id, node);
  }

  private connect(source: string, target: string, link?: Link): void {
    this.addEdge({
      id: segmentId({ source, target }),
      nodeIds: [source, target],
      link,
      effect: link?.effect ?? "none",
      traced: false,
    });
  }

  /**
   * Adds an edge if all its nodes are drawn. Several links can share the edge to or from a script:
   * it then shows the strongest effect, and reads "changed" if their changes differ.
   */
  private addEdge(edge: DiagramEdge): void {
    const existing = this.edges.get(edge.id);
    if (existing?.link && edge.link && existing.link.change !== edge.link.change) {
      existing.link = { ...existing.link, change: "changed" };
      edge.link = { ...edge.link, change: "changed" };
    }
    if (existing && strengthOf(existing) >= strengthOf(edge)) return;
    if (edge.nodeIds.every((id) => this.nodes.has(id))) this.edges.set(edge.id, edge);
  }
}

function strengthOf(edge: DiagramEdge): number {
  return EFFECTS_WEAKEST_FIRST.indexOf(edge.effect);
}
