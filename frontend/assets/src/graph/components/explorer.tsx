import { useReactFlow } from "@xyflow/react";
import { useEffect, useMemo, useState } from "react";
import type { LineageGraph } from "../api";
import { config } from "../config";
import { buildDiagram } from "../diagram/builder";
import { describeEdge, indexById } from "../diagram/edges";
import { centreOf } from "../geometry";
import { computeLayout } from "../layout/client";
import type { PositionedDiagram } from "../layout/types";
import { layoutBounds } from "../layout/viewport";
import { downloadPng } from "../png";
import { useColumns } from "../state/columns";
import { ExplorerContext, type ExplorerState, type Selection } from "../state/context";
import { useJson } from "../state/requests";
import { useUrlState } from "../state/url";
import { useAutoViewport } from "../state/viewport";
import { Canvas } from "./canvas";
import { classNames } from "./class-names";
import { EdgePanel } from "./edge-panel";
import { MorePanel } from "./more-panel";
import { StatusMessage } from "./status-message";
import { Toolbar } from "./toolbar";

/** Fetches the lineage graph, lays it out, and renders it with its toolbar and side panel. */
export function Explorer() {
  const { baseUrl, focusId, focusName } = config;
  const flow = useReactFlow();
  const url = useUrlState();
  const request = useJson<LineageGraph>(`${baseUrl}graph/${focusId}?${url.serverQuery}`);
  const graph = request.data;
  const [actionError, setActionError] = useState<string>();
  const columns = useColumns(setActionError);
  const [selection, setSelection] = useState<Selection>();
  const [foundNodeId, setFoundNodeId] = useState<string>();
  const [positioned, setPositioned] = useState<PositionedDiagram>();
  const { stageRef, keepInPlace } = useAutoViewport(positioned, graph?.seeds[0]);

  const showScripts = url.params.get("scripts") !== "0";
  const groupBy = url.params.get("group") ?? "";
  const columnPages = columns.pages;
  const diagram = useMemo(
    () => graph && buildDiagram(graph, { focusId, columnPages, showScripts, groupBy }),
    [graph, columnPages, showScripts, groupBy],
  );
  useEffect(() => {
    if (!diagram) return;
    setActionError(undefined);
    computeLayout(diagram).then(
      (layout) => setPositioned({ diagram, layout }),
      (error: Error) => setActionError(error.message),
    );
  }, [diagram]);

  function showFoundNode(nodeId?: string) {
    setFoundNodeId(nodeId);
    const rectangle = positioned?.layout.nodes[nodeId ?? ""];
    if (!rectangle) return;
    const { x, y } = centreOf(rectangle);
    void flow.setCenter(x, y, { zoom: Math.max(flow.getZoom(), 1), duration: 200 });
  }
  function exportPng() {
    if (!positioned) return;
    const bounds = layoutBounds(positioned.layout);
    downloadPng(bounds, `${focusName}-lineage.png`).catch(() =>
      setActionError("The image could not be made."),
    );
  }

  const state: ExplorerState = {
    url,
    columns,
    tracedColumnId: graph?.trace?.column.id,
    foundNodeId,
    selection,
    setSelection,
    keepInPlace,
  };
  const nodes = positioned?.diagram.nodes ?? [];
  const error = request.error ?? actionError;
  const isBusy = !error && (request.isLoading || positioned?.diagram !== diagram);
  return (
    <ExplorerContext value={state}>
      {graph && <Toolbar graph={graph} nodes={nodes} onFind={showFoundNode} onExport={exportPng} />}
      {error && (
        <p className="notice notice-error mx-4" role="alert">
          {error} <a href={location.pathname}>Start again</a>
        </p>
      )}
      <div className={classNames("g-body", isBusy && "working")} aria-busy={isBusy}>
        <div className="g-stage" ref={stageRef}>
          {positioned && graph && (
            <Canvas positioned={positioned}>
              <StatusMessage graph={graph} />
            </Canvas>
          )}
        </div>
        {selection && "placeholder" in selection && (
          <MorePanel key={selection.placeholder.id} placeholder={selection.placeholder} />
        )}
        {selection && "edge" in selection && selection.edge.link && (
          <EdgePanel
            key={selection.edge.id}
            link={selection.edge.link}
            title={describeEdge(selection.edge, indexById(nodes))}
          />
        )}
      </div>
    </ExplorerContext>
  );
}
