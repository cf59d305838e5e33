// Identifies and describes the edges of a diagram.
import type { DiagramEdge, DiagramNode } from "./types";

/** The stretch of an edge between two nodes. An edge through a script has two segments. */
export interface Segment {
  source: string;
  target: string;
}

export function segmentsOf(nodeIds: string[]): Segment[] {
  return nodeIds.slice(1).map((target, index) => ({ source: nodeIds[index] ?? target, target }));
}

export function segmentId({ source, target }: Segment): string {
  return `${source}>${target}`;
}

export function indexById(nodes: DiagramNode[]): Map<string, DiagramNode> {
  return new Map(nodes.map((node) => [node.id, node]));
}

/** Names both ends of an edge, such as "customers.email to dim_customer.email_hash". */
export function describeEdge(edge: DiagramEdge, nodes: Map<string, DiagramNode>): string {
  const source = nodes.get(edge.nodeIds[0] ?? "");
  const target = nodes.get(edge.nodeIds.at(-1) ?? "");
  return `${describeEnd(source, edge.link?.from)} to ${describeEnd(target, edge.link?.to)}`;
}

function describeEnd(node: DiagramNode | undefined, entityId: number | undefined): string {
  if (!node || !("entity" in node)) return "more";
  const columns = node.kind === "card" ? node.pinnedRows : [];
  const column = columns.find(({ id }) => id === entityId);
  return column ? `${node.entity.name}.${column.name}` : node.entity.name;
}
