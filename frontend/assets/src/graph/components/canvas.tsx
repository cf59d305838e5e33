import { Background, MiniMap, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import { type FocusEvent, type KeyboardEvent, type ReactNode, useMemo } from "react";
import { centreOf, type Point } from "../geometry";
import type { PositionedDiagram } from "../layout/types";
import { useExplorer } from "../state/context";
import { useTheme } from "../state/theme";
import { edgeTypes, toFlowEdges } from "./flow-edges";
import { nodeTypes, toFlowNodes } from "./flow-nodes";
import { ViewportControls } from "./viewport-controls";

const PAN_BY_KEY: Record<string, Point> = {
  ArrowLeft: { x: 80, y: 0 },
  ArrowRight: { x: -80, y: 0 },
  ArrowUp: { x: 0, y: 80 },
  ArrowDown: { x: 0, y: -80 },
};

interface CanvasProps {
  positioned: PositionedDiagram;
  /** Shown over the top of the canvas. */
  children: ReactNode;
}

/** Draws a diagram with React Flow, and handles the mouse and keyboard on it. */
export function Canvas({ positioned, children }: CanvasProps) {
  const flow = useReactFlow();
  const { setSelection } = useExplorer();
  const theme = useTheme();
  const nodes = useMemo(() => toFlowNodes(positioned), [positioned]);
  // Edges hold the theme's colours, so they are rebuilt when it changes.
  const edges = useMemo(() => toFlowEdges(positioned), [positioned, theme]);

  function selectEdge(id: string | undefined) {
    const edge = positioned.diagram.edges.find((candidate) => candidate.id === id);
    if (edge?.link) setSelection({ edge });
  }
  function panBy(offset: Point) {
    const { x, y, zoom } = flow.getViewport();
    void flow.setViewport({ x: x + offset.x, y: y + offset.y, zoom });
  }
  function onKeyDown({ target, key }: KeyboardEvent) {
    if (!(target instanceof Element) || target.matches("input, select")) return;
    const offset = PAN_BY_KEY[key];
    if (offset) panBy(offset);
    if (key === "Enter") selectEdge(target.closest<SVGElement>(".react-flow__edge")?.dataset.id);
  }
  /** Centres the element that received keyboard focus, if it is off the screen. */
  function panToFocusedElement({ target, currentTarget }: FocusEvent) {
    if (!target.matches(".react-flow__viewport :focus-visible")) return;
    const element = target.getBoundingClientRect();
    const screen = currentTarget.getBoundingClientRect();
    const isOffScreen =
      element.right < screen.left ||
      element.left > screen.right ||
      element.bottom < screen.top ||
      element.top > screen.bottom;
    if (!isOffScreen) return;
    const from = centreOf(element);
    const to = centreOf(screen);
    panBy({ x: to.x - from.x, y: to.y - from.y });
  }
  return (
    <ReactFlow
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      onEdgeClick={(_, edge) => selectEdge(edge.id)}
      onPaneClick={() => setSelection(undefined)}
      onKeyDown={onKeyDown}
      onFocus={panToFocusedElement}
      aria-label="Lineage graph"
      minZoom={0.05}
      maxZoom={1.6}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      elementsSelectable={false}
      zoomOnDoubleClick={false}
      deleteKeyCode={null}
      panActivationKeyCode={null}
      disableKeyboardA11y
    >
      <Background gap={22} />
      <Panel position="top-center">{children}</Panel>
      <Panel position="bottom-left" className="g-corner">
        <ViewportControls layout={positioned.layout} />
        <Legend />
      </Panel>
      {nodes.length > 7 && (
        <MiniMap
          pannable
          zoomable
          style={{ width: 150, height: 100 }}
          nodeClassName={(node) => `mini-${node.type}`}
        />
      )}
    </ReactFlow>
  );
}

function Legend() {
  return (
    <div className="g-legend">
      {["direct", "indirect", "possible"].map((effect) => (
        <span key={effect} className={`effect effect-${effect}`}>
          {effect}
        </span>
      ))}
    </div>
  );
}
