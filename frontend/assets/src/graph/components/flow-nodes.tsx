// Converts a diagram's nodes to React Flow's, and names the component that draws each kind.
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import type { ComponentType } from "react";
import type { DiagramNode } from "../diagram/types";
import type { Rectangle } from "../geometry";
import type { Layout, PositionedDiagram } from "../layout/types";
import { Card } from "./card";
import { Chip } from "./chip";
import { HiddenPlaceholder, MorePlaceholder } from "./placeholders";

export const nodeTypes = {
  card: withHandles(Card),
  chip: withHandles(Chip),
  more: withHandles(MorePlaceholder),
  hidden: withHandles(HiddenPlaceholder),
  frame: GroupFrame,
};

export function toFlowNodes({ diagram, layout }: PositionedDiagram): Node[] {
  const frames = Object.entries(layout.groups).map(([title, bounds]) => toFlowFrame(title, bounds));
  const nodes = diagram.nodes.map((node) => toFlowNode(node, layout));
  // The Tab key visits the nodes in this order, so sort them from left to right.
  nodes.sort((a, b) => a.position.x - b.position.x || a.position.y - b.position.y);
  return [...frames, ...nodes];
}

function toFlowFrame(title: string, { x, y, width, height }: Rectangle): Node {
  return {
    id: `frame:${title}`,
    type: "frame",
    position: { x, y: y - 8 },
    width,
    height: height + 8,
    zIndex: -1,
    data: { title },
  };
}

function toFlowNode(node: DiagramNode, layout: Layout): Node {
  const { x = 0, y = 0 } = layout.nodes[node.id] ?? {};
  const { width, height } = node;
  return {
    id: node.id,
    type: node.kind,
    position: { x, y },
    width,
    height,
    // With the size and the handles given, React Flow draws the node without measuring it first.
    measured: { width, height },
    handles: [
      { type: "target", position: Position.Left, x: 0, y: node.handleY },
      { type: "source", position: Position.Right, x: width, y: node.handleY },
    ],
    data: { node },
  };
}

/**
 * Makes a component into a React Flow node type with a handle on each side. Edges have their own
 * paths, but React Flow drops an edge whose nodes have no handles.
 */
function withHandles<N extends DiagramNode>(Body: ComponentType<{ node: N }>) {
  return ({ data }: NodeProps<Node<{ node: N }>>) => (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Body node={data.node} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

function GroupFrame({ data }: NodeProps<Node<{ title: string }>>) {
  return <div className="g-frame">{data.title}</div>;
}
