import type { Edge, EdgeProps } from "@xyflow/react";
import { useId } from "react";
import { CHANGE_WORDS } from "./changes";
import { classes, useControls } from "./context";
import type { Route } from "./routing";

const DASHES = { direct: undefined, indirect: "6 4", possible: "1 4", none: undefined };

/** Colours are attributes, not classes, because the PNG export keeps no styles inside an SVG. */
export interface Ink {
  colour: string;
  faint: boolean;
}

function LineEdge({ data }: EdgeProps<Edge<{ route: Route; ink: Ink }>>) {
  const { choice } = useControls();
  const labelPath = useId();
  if (!data) return null;
  const { line, path, arrow } = data.route;
  const isChosen = choice && "line" in choice && choice.line.id === line.id;
  return (
    <g
      className={classes("g-line", line.traced && "traced", line.effect)}
      opacity={data.ink.faint && !isChosen ? 0.25 : 1}
    >
      {line.link && <path d={path} fill="none" stroke="transparent" strokeWidth={12} />}
      <path
        className="g-stroke"
        d={path}
        fill="none"
        stroke={data.ink.colour}
        strokeWidth={isChosen ? 3.5 : line.traced || line.effect === "possible" ? 2 : 1.4}
        strokeDasharray={DASHES[line.effect]}
        strokeLinecap="round"
      />
      <path d={arrow} fill={data.ink.colour} />
      {line.link?.change && (
        <>
          <path id={labelPath} d={path} fill="none" />
          <text dy={-4} fill={data.ink.colour} fontSize={11} fontWeight={600} textAnchor="middle">
            <textPath href={`#${labelPath}`} startOffset="50%">
              {CHANGE_WORDS[line.link.change]}
            </textPath>
          </text>
        </>
      )}
    </g>
  );
}

export const edgeTypes = { line: LineEdge };
