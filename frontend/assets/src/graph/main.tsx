import "@xyflow/react/dist/base.css";
import "./graph.css";
import { ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { BASE, useAddress } from "./address";
import { type Picture, useAnswer } from "./api";
import { boundsOf, heldStill, openingView } from "./camera";
import { Canvas } from "./canvas";
import { useListings } from "./columns";
import { type Choice, classes, type Controls, ControlsContext } from "./context";
import { savePng } from "./export";
import { describeLine, type Placed } from "./flow";
import { layOut } from "./layout";
import { GroupPanel, LinePanel } from "./panels";
import { sceneOf } from "./scene";
import { NAME_FONT } from "./sizes";
import { Status, Toolbar } from "./toolbar";

function Explorer({
  focus,
  name,
  defaultHops,
}: {
  focus: number;
  name: string;
  defaultHops: string;
}) {
  const flow = useReactFlow();
  const address = useAddress();
  const {
    answer: picture,
    error,
    busy,
  } = useAnswer<Picture>(`${BASE}graph/${focus}?${address.serverQuery}`);
  const [failure, setFailure] = useState<string>();
  const [listings, columns] = useListings(setFailure);
  const [choice, choose] = useState<Choice>();
  const [found, setFound] = useState<string>();
  const [placed, setPlaced] = useState<Placed>();
  const stage = useRef<HTMLDivElement>(null);
  const held = useRef<string>(undefined);
  const before = useRef<Placed>(undefined);

  const scripts = address.params.get("scripts") !== "0";
  const grouping = address.params.get("group") ?? "";
  const scene = useMemo(
    () => picture && sceneOf(picture, listings, { focus, scripts, grouping }),
    [picture, listings, focus, scripts, grouping],
  );
  useEffect(() => {
    if (!scene) return;
    setFailure(undefined);
    layOut(scene).then(
      (placement) => setPlaced({ scene, placement }),
      (cause: Error) => setFailure(cause.message),
    );
  }, [scene]);

  useLayoutEffect(() => {
    if (!placed?.scene.boxes.length || !stage.current || !flow.viewportInitialized) return;
    if (placed.placement !== before.current?.placement) {
      const kept =
        held.current &&
        before.current &&
        heldStill(flow.getViewport(), held.current, before.current, placed);
      void flow.setViewport(
        kept || openingView(placed, `${picture?.seeds[0]}`, stage.current.getBoundingClientRect()),
      );
    }
    [held.current, before.current] = [undefined, placed];
  }, [placed, flow.viewportInitialized]);

  function show(box?: string) {
    setFound(box);
    const place = placed?.placement.places[box ?? ""];
    const zoom = Math.max(flow.getZoom(), 1);
    if (place)
      void flow.setCenter(place.x + place.width / 2, place.y + place.height / 2, {
        zoom,
        duration: 200,
      });
  }
  function exportImage() {
    if (placed)
      savePng(boundsOf(placed), name).catch(() => setFailure("The image could not be made."));
  }

  const controls: Controls = {
    address,
    columns,
    tracedColumn: picture?.trace?.column.id,
    found,
    choice,
    choose,
    holdStill: (box) => (held.current = box),
  };
  const boxes = placed?.scene.boxes ?? [];
  const problem = error ?? failure;
  const working = !problem && (busy || placed?.scene !== scene);
  return (
    <ControlsContext value={controls}>
      {picture && (
        <Toolbar {...{ picture, boxes, focus, defaultHops, show }} savePng={exportImage} />
      )}
      {problem && (
        <p className="notice notice-error mx-4" role="alert">
          {problem} <a href={location.pathname}>Start again</a>
        </p>
      )}
      <div className={classes("g-body", working && "working")} aria-busy={working}>
        <div className="g-stage" ref={stage}>
          {placed && picture && (
            <Canvas placed={placed}>
              <Status picture={picture} focus={focus} />
            </Canvas>
          )}
        </div>
        {choice && "group" in choice && (
          <GroupPanel key={choice.group.id} group={choice.group} focus={focus} />
        )}
        {choice && "line" in choice && choice.line.link && (
          <LinePanel
            key={choice.line.id}
            link={choice.line.link}
            title={describeLine(choice.line, new Map(boxes.map((box) => [box.id, box])))}
          />
        )}
      </div>
    </ControlsContext>
  );
}

/** The PNG export can only draw icons that are in the page itself. */
async function embedIcons(url: string): Promise<void> {
  const sprite = new DOMParser().parseFromString(await (await fetch(url)).text(), "image/svg+xml");
  sprite.documentElement.setAttribute("display", "none");
  document.body.append(sprite.documentElement);
}

async function start(root: HTMLElement): Promise<void> {
  const { focus = "", name = "", hops = "1", icons = "" } = root.dataset;
  void embedIcons(icons);
  await document.fonts.load(NAME_FONT).catch(() => []); // sizes come from measuring text
  createRoot(root).render(
    <ReactFlowProvider>
      <Explorer focus={Number(focus)} name={name} defaultHops={hops} />
    </ReactFlowProvider>,
  );
}

const root = document.getElementById("graph");
if (root) void start(root);
