import { BASE } from "./address";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type Entity, type Link, type Page, type StoredEdge, useAnswer } from "./api";
import type { GroupBox } from "./boxes";
import { counted, Icon, mayCurate, Pager, useControls } from "./context";

const LIST_SIZE = 30;

function Panel({ title, error, children }: { title: string; error?: string; children: ReactNode }) {
  const { choose } = useControls();
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    (panel.current?.querySelector("input") ?? panel.current)?.focus();
    return () => {
      if (opener instanceof HTMLElement || opener instanceof SVGElement)
        opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    <section
      className="g-panel"
      ref={panel}
      tabIndex={-1}
      aria-label={title}
      onKeyDown={(e) => e.key === "Escape" && choose()}
    >
      <div className="g-panel-head">
        <h2 className="text">{title}</h2>
        <button className="plain" aria-label="Close" onClick={() => choose()}>
          <Icon name="x" />
        </button>
      </div>
      {error && <p className="notice notice-error m-3">{error}</p>}
      {children}
    </section>
  );
}

export function LinePanel({ link, title }: { link: Link; title: string }) {
  const [page, setPage] = useState(1);
  const since = encodeURIComponent(useControls().address.params.get("since") ?? "");
  const { answer, error } = useAnswer<Page<StoredEdge>>(
    `${link.change === "removed" ? `/at/${since}/` : BASE}graph/line?start=${link.from}&end=${link.to}&via=${link.via ?? ""}&page=${page}`,
  );
  return (
    <Panel title={title} error={error}>
      <p className="g-panel-note">
        <span className={`effect effect-${link.effect}`}>{link.effect}</span>
        {answer && (
          <span className="quiet">
            {answer.total
              ? counted(answer.total, "stored edge")
              : "It goes through what is hidden from you."}
          </span>
        )}
      </p>
      <ul className="rows" tabIndex={0} aria-label="Stored edges">
        {answer?.rows.map((edge) => (
          <StoredEdgeItem key={edge.id} edge={edge} />
        ))}
      </ul>
      {answer && answer.total > LIST_SIZE && (
        <Pager page={page} size={LIST_SIZE} total={answer.total} go={setPage} />
      )}
    </Panel>
  );
}

function StoredEdgeItem({ edge }: { edge: StoredEdge }) {
  const day = new Date(edge.sinceTime).toLocaleDateString("en-GB", { dateStyle: "medium" });
  return (
    <li className="g-stored">
      <span className="text">
        {edge.from} <span className="quiet">{edge.kind === "FILTER" ? "filters" : "→"}</span>{" "}
        {edge.to}
      </span>
      {edge.expression && <code className="text">{edge.expression}</code>}
      <span className="place">
        {edge.process && (
          <>
            In <a href={`${BASE}entities/${edge.process.id}`}>{edge.process.name}</a>.{" "}
          </>
        )}
        {edge.source && `Source: ${edge.source}. `}Since {day}, revision {edge.since}.
      </span>
      {mayCurate && edge.kind === "DIRECT" && (
        <span className="place">
          {edge.looksLike && `This looks like ${edge.looksLike}. `}
          <a href={edge.block}>Block tags on this edge…</a>
        </span>
      )}
      {mayCurate && (
        <a className="place" href={edge.hide}>
          This edge is wrong…
        </a>
      )}
    </li>
  );
}

export function GroupPanel({ group, focus }: { group: GroupBox; focus: number }) {
  const { address, holdStill } = useControls();
  const [asked, setAsked] = useState({ filter: "", page: 1 });
  const query = new URLSearchParams({ filter: asked.filter, page: `${asked.page}` });
  if (group.of) query.set("side", `${group.of.card.id}${group.of.direction[0]}`);
  const { answer, error } = useAnswer<Page<Entity>>(
    `${BASE}graph/${focus}/waiting?${query}&${address.serverQuery}`,
  );
  function add(entity: Entity) {
    holdStill(group.of ? `${group.of.card.id}` : group.id);
    address.toggle("show", `${entity.id}`);
  }
  return (
    <Panel
      title={group.of ? `More ${group.of.direction} of ${group.of.card.name}` : "More inside"}
      error={error}
    >
      <div className="g-panel-note">
        <input
          className="form-control form-control-sm"
          type="search"
          placeholder="Filter by name"
          aria-label="Filter by name"
          onChange={(event) => setAsked({ filter: event.target.value, page: 1 })}
        />
      </div>
      <ul className="rows">
        {answer?.rows.map((entity) => (
          <li key={entity.id}>
            <div className="result">
              <a className="name" href={`${BASE}entities/${entity.id}/lineage`}>
                {entity.name}
              </a>
              <div className="place">
                {entity.type} · {entity.parts.slice(0, -1).join(" › ")}
              </div>
            </div>
            <button
              className="btn btn-sm"
              aria-label={`Add ${entity.name} to the graph`}
              onClick={() => add(entity)}
            >
              Add
            </button>
          </li>
        ))}
      </ul>
      {answer && (
        <Pager
          page={answer.page}
          size={LIST_SIZE}
          total={answer.total}
          go={(page) => setAsked({ ...asked, page })}
        />
      )}
    </Panel>
  );
}
