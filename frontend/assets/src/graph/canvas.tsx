import { Background, type Edge, MiniMap, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import {
  type FocusEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useMemo,
  useState,
} from "react";
import { boundsOf } from "./camera";
import { Icon, useControls } from "./context";
import { edgeTypes } from "./edges";
import { edgesOf, nodesOf, type Placed } from "./flow";
import { nodeTypes } from "./nodes";
import { Legend } from "./toolbar";

const PAN_KEYS: Record<string, [number, number]> = {
  ArrowLeft: [80, 0],
  ArrowRight: [-80, 0],
  ArrowUp: [0, 80],
  ArrowDown: [0, -80],
};

function useTheme(): string | undefined {
  const [theme, setTheme] = useState(document.documentElement.dataset.bsTheme);
  useEffect(() => {
    const watcher = new MutationObserver(() => setTheme(document.documentElement.dataset.bsTheme));
    watcher.observe(document.documentElement, { attributeFilter: ["data-bs-theme"] });
    return () => watcher.disconnect();
  }, []);
  return theme;
}

function colourOf(variable: string): string {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

export function Canvas({ placed, children }: { placed: Placed; children: ReactNode }) {
  const flow = useReactFlow();
  const { choose } = useControls();
  const theme = useTheme();
  const nodes = useMemo(() => nodesOf(placed), [placed]);
  const edges = useMemo(() => {
    const colours = new Map(
      ["--wire", "--accent", "--caution"].map((name) => [name, colourOf(name)]),
    );
    return edgesOf(placed, (name) => colours.get(name) ?? "");
  }, [placed, theme]);

  function chooseLine(id: string | undefined) {
    const line = placed.scene.lines.find((candidate) => candidate.id === id);
    if (line?.link) choose({ line });
  }
  function panBy([right, down]: [number, number]) {
    const { x, y, zoom } = flow.getViewport();
    void flow.setViewport({ x: x + right, y: y + down, zoom });
  }
  function onKeyDown(event: KeyboardEvent) {
    if (!(event.target instanceof Element) || event.target.matches("input, select")) return;
    const pan = PAN_KEYS[event.key];
    if (pan) panBy(pan);
    if (event.key === "Enter")
      chooseLine(event.target.closest<SVGElement>(".react-flow__edge")?.dataset.id);
  }
  /** Brings what Tab reached into view. */
  function onFocus({ target, currentTarget }: FocusEvent) {
    if (!target.matches(".react-flow__viewport :focus-visible")) return;
    const [box, screen] = [target.getBoundingClientRect(), currentTarget.getBoundingClientRect()];
    if (
      box.right < screen.left ||
      box.left > screen.right ||
      box.bottom < screen.top ||
      box.top > screen.bottom
    ) {
      panBy([
        screen.x + screen.width / 2 - box.x - box.width / 2,
        screen.y + screen.height / 2 - box.y - box.height / 2,
      ]);
    }
  }
  function toggleFullScreen() {
    void (document.fullscreenElement
      ? document.exitFullscreen()
      : document.getElementById("graph")?.requestFullscreen());
  }
  const buttons: [string, string, () => void][] = [
    ["Zoom in", "plus", () => flow.zoomIn()],
    ["Zoom out", "minus", () => flow.zoomOut()],
    [
      "Fit to the screen",
      "focus-centered",
      () => flow.fitBounds(boundsOf(placed), { padding: 0.08 }),
    ],
    ["Full screen", "arrows-maximize", toggleFullScreen],
  ];
  return (
    <ReactFlow
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      onEdgeClick={(_, edge: Edge) => chooseLine(edge.id)}
      onPaneClick={() => choose()}
      onKeyDown={onKeyDown}
      onFocus={onFocus}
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
        <div className="g-legend">
          {buttons.map(([label, icon, act]) => (
            <button key={label} className="plain" aria-label={label} title={label} onClick={act}>
              <Icon name={icon} />
            </button>
          ))}
        </div>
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
