import { BASE } from "./address";
import { useState } from "react";
import type { Picture } from "./api";
import type { Box } from "./boxes";
import { SinceField } from "./changes";
import { counted, Icon, mayCurate, useControls } from "./context";
import { BY_PROVIDER } from "./scene";

interface Props {
  picture: Picture;
  boxes: Box[];
  focus: number;
  defaultHops: string;
  show(box?: string): void;
  savePng(): void;
}

export function Toolbar({ picture, boxes, focus, defaultHops, show, savePng }: Props) {
  const { address } = useControls();
  const { params, set } = address;
  const hops = params.get("hops") ?? defaultHops;
  const perspectives = [...new Set(picture.nodes.flatMap((card) => Object.keys(card.groups)))];
  const indirect = { "1": true, "0": false }[params.get("indirect") ?? ""] ?? picture.indirect;
  const business = params.has("layer") ? params.get("layer") === "business" : picture.business;
  return (
    <div className="g-toolbar">
      <Find boxes={boxes} show={show} />
      <label className="inline">
        Hops
        <select
          className="form-select form-select-sm"
          value={hops}
          onChange={(e) => set({ hops: e.target.value })}
        >
          {[...new Set(["0", "1", "2", "3", "4", "5", "10", hops, "all"])].map((n) => (
            <option key={n}>{n}</option>
          ))}
        </select>
      </label>
      <Switch
        label="Scripts"
        on={params.get("scripts") !== "0"}
        set={(on) => set({ scripts: on ? null : "0" })}
      />
      <Switch
        label={
          picture.leftOutAsIndirect ? `Indirect (${picture.leftOutAsIndirect} more)` : "Indirect"
        }
        on={indirect}
        set={(on) => set({ indirect: on ? "1" : "0" })}
      />
      {picture.hasTerms && (
        <Switch
          label="Business terms"
          on={business}
          set={(on) =>
            set({ layer: on ? "business" : "physical", open: null, show: null, trace: null })
          }
        />
      )}
      <label className="inline">
        Group
        <select
          className="form-select form-select-sm"
          value={params.get("group") ?? ""}
          onChange={(e) => set({ group: e.target.value || null })}
        >
          <option value="">none</option>
          <option value={BY_PROVIDER}>by provider</option>
          {perspectives.map((name) => (
            <option key={name} value={name}>
              by {name}
            </option>
          ))}
        </select>
      </label>
      {picture.overlays.length > 0 && (
        <label className="inline">
          Tag
          <select
            className="form-select form-select-sm"
            value={params.get("overlay") ?? ""}
            onChange={(e) => set({ overlay: e.target.value || null })}
          >
            <option value="">none</option>
            {picture.overlays.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </label>
      )}
      <SinceField />
      <span className="actions">
        <a className="btn btn-sm" href={`${BASE}entities/${focus}/lineage/table?${params}`}>
          <Icon name="table" />
          Table
        </a>
        <button className="btn btn-sm" onClick={savePng}>
          <Icon name="photo" />
          PNG
        </button>
      </span>
    </div>
  );
}

function Switch({ label, on, set }: { label: string; on: boolean; set(on: boolean): void }) {
  return (
    <label className="form-check form-switch">
      <input
        className="form-check-input"
        type="checkbox"
        role="switch"
        checked={on}
        onChange={(e) => set(e.target.checked)}
      />
      <span className="form-check-label">{label}</span>
    </label>
  );
}

/** Enter goes on to the next match. */
function Find({ boxes, show }: Pick<Props, "boxes" | "show">) {
  const [{ text, turn }, setState] = useState({ text: "", turn: 0 });
  const matching = (typed: string) =>
    boxes.filter((box) => {
      const columns = box.kind === "card" ? [...box.pinned, ...box.rows] : [];
      const names =
        "card" in box ? [box.card, ...columns].map(({ name }) => name.toLowerCase()) : [];
      return typed && names.some((name) => name.includes(typed.toLowerCase()));
    });
  function find(typed: string, nextTurn: number) {
    const matches = matching(typed);
    setState({ text: typed, turn: nextTurn });
    show(matches[nextTurn % matches.length]?.id);
  }
  const count = matching(text).length;
  return (
    <span className="g-find">
      <input
        className="form-control form-control-sm"
        placeholder="Find in graph"
        aria-label="Find in graph"
        value={text}
        onChange={(event) => find(event.target.value, 0)}
        onKeyDown={(event) => event.key === "Enter" && find(text, turn + 1)}
      />
      <output>{text && (count ? `${(turn % count) + 1}/${count}` : "none")}</output>
    </span>
  );
}

export function Legend() {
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

/** What the picture cannot say by itself. */
export function Status({ picture, focus }: Pick<Props, "picture" | "focus">) {
  const { address } = useControls();
  const { trace } = picture;
  if (!picture.hasLineage && !picture.business) {
    return (
      <p className="g-status unknown">
        No lineage was collected for this, so whether it is used is unknown.
      </p>
    );
  }
  if (!trace) return null;
  const isAlone = !trace.links.length && !trace.cardsBeyond;
  return (
    <p className="g-status">
      <span>
        Tracing <strong className="text">{trace.column.name}</strong>
        {isAlone && `: it has no ${picture.indirect ? "" : "direct "}lineage`}
        {trace.cardsBeyond > 0 && `, with ${counted(trace.cardsBeyond, "more dataset")} on its way`}
        .
      </span>
      {trace.cardsBeyond > 0 &&
        trace.column.id === focus &&
        address.params.get("hops") !== "all" && (
          <button className="btn btn-sm" onClick={() => address.set({ hops: "all" })}>
            Follow it all
          </button>
        )}
      <a className="btn btn-sm" href={`${BASE}impact?entity=${trace.column.id}`}>
        Its impact
      </a>
      {mayCurate && (
        <a className="btn btn-sm" href={`${BASE}tags/assign?entity=${trace.column.id}`}>
          Tag it…
        </a>
      )}
      {address.params.has("trace") && (
        <button
          className="plain"
          aria-label="Stop tracing"
          onClick={() => address.set({ trace: null })}
        >
          <Icon name="x" />
        </button>
      )}
    </p>
  );
}
