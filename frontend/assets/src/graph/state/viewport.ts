import { useReactFlow } from "@xyflow/react";
import { useLayoutEffect, useRef } from "react";
import type { Layout, PositionedDiagram } from "../layout/types";
import { initialViewport, viewportKeepingNode } from "../layout/viewport";

/**
 * Moves the viewport whenever the layout changes. If `keepInPlace` was called for a node, that node
 * stays where it is on the screen; otherwise the graph is shown afresh around the seed.
 * `stageRef` goes on the element that holds the canvas.
 */
export function useAutoViewport(positioned: PositionedDiagram | undefined, seedId?: number) {
  const flow = useReactFlow();
  const stageRef = useRef<HTMLDivElement>(null);
  const keptNodeId = useRef<string>(undefined);
  const previousLayout = useRef<Layout>(undefined);

  function viewportKeepingChosenNode(layout: Layout) {
    if (!keptNodeId.current || !previousLayout.current) return undefined;
    return viewportKeepingNode(
      flow.getViewport(),
      keptNodeId.current,
      previousLayout.current,
      layout,
    );
  }
  useLayoutEffect(() => {
    if (!positioned?.diagram.nodes.length || !stageRef.current || !flow.viewportInitialized) return;
    const { layout } = positioned;
    if (layout !== previousLayout.current) {
      const screen = stageRef.current.getBoundingClientRect();
      const viewport =
        viewportKeepingChosenNode(layout) ?? initialViewport(layout, `${seedId}`, screen);
      void flow.setViewport(viewport);
    }
    keptNodeId.current = undefined;
    previousLayout.current = layout;
  }, [positioned, flow.viewportInitialized]);

  function keepInPlace(nodeId: string) {
    keptNodeId.current = nodeId;
  }
  return { stageRef, keepInPlace };
}
