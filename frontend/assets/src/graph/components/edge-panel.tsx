import { useState } from "react";
import type { Link, Page, StoredEdge } from "../api";
import { config } from "../config";
import { formatCount } from "../labels";
import { useExplorer } from "../state/context";
import { useJson } from "../state/requests";
import { Pager } from "./pager";
import { PANEL_PAGE_SIZE, SidePanel } from "./side-panel";

/** Lists the stored edges behind the selected edge, with their expressions and sources. */
export function EdgePanel({ link, title }: { link: Link; title: string }) {
  const { url } = useExplorer();
  const [page, setPage] = useState(1);
  // A removed link exists only in the revision that the graph is compared with.
  const since = encodeURIComponent(url.params.get("since") ?? "");
  const baseUrl = link.change === "removed" ? `/at/${since}/` : config.baseUrl;
  const query = `start=${link.from}&end=${link.to}&via=${link.via ?? ""}&page=${page}`;
  const { data: edges, error } = useJson<Page<StoredEdge>>(`${baseUrl}graph/line?${query}`);
  return (
    <SidePanel title={title} error={error}>
      <p className="g-panel-note">
        <span className={`effect effect-${link.effect}`}>{link.effect}</span>
        {edges && (
          <span className="quiet">
            {edges.total
              ? formatCount(edges.total, "stored edge")
              : "It goes through what is hidden from you."}
          </span>
        )}
      </p>
      <ul className="rows" tabIndex={0} aria-label="Stored edges">
        {edges?.rows.map((edge) => (
          <StoredEdgeItem key={edge.id} edge={edge} />
        ))}
      </ul>
      {edges && edges.total > PANEL_PAGE_SIZE && (
        <Pager page={page} pageSize={PANEL_PAGE_SIZE} total={edges.total} onChange={setPage} />
      )}
    </SidePanel>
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
            In <a href={`${config.baseUrl}entities/${edge.process.id}`}>{edge.process.name}</a>
            {edge.lines.map(({ line, url }) => (
              <span key={url}>
                , <a href={url}>line {line}</a>
              </span>
            ))}
            .{" "}
          </>
        )}
        {edge.source && `Source: ${edge.source}. `}Since {day}, revision {edge.since}.
      </span>
      {config.canCurate && edge.kind === "DIRECT" && (
        <span className="place">
          {edge.looksLike && `This looks like ${edge.looksLike}. `}
          <a href={edge.block}>Block tags on this edge…</a>
        </span>
      )}
      {config.canCurate && (
        <a className="place" href={edge.hide}>
          This edge is wrong…
        </a>
      )}
    </li>
  );
}
