// The shapes that lineage/explorer/drawing.py and frontend/graph/views.py send.
import { useEffect, useState } from "react";

export type Effect = "direct" | "indirect" | "possible";
export type Change = "added" | "changed" | "removed";
export type Direction = "upstream" | "downstream";

export interface Entity {
  id: number;
  name: string;
  path: string;
  parts: string[];
  type: string;
  role: string;
}

export interface Side {
  waiting: number;
  opened: boolean;
  byHand: boolean;
  hidden: number;
}

export interface Mark {
  name: string;
  colour: string;
  holding: "own" | "inherited" | "contains" | "may_hold";
  /** The tag's id and its ancestors'. */
  kindOf: number[];
}

export interface Tagged {
  tags: Mark[];
  /** The overlays under which a block shows here. */
  blocks: number[];
}

export interface Card extends Entity, Tagged {
  icon: string;
  columns: number;
  groups: Record<string, string>;
  upstream?: Side;
  downstream?: Side;
  change?: Change;
}

export interface Column extends Tagged {
  id: number;
  name: string;
  dataType: string;
}

export interface Link {
  from: number;
  via: number | null;
  to: number;
  effect: Effect;
  change?: Change;
}

export interface Page<Row> {
  total: number;
  page: number;
  rows: Row[];
}

export interface Trace {
  column: Entity;
  cards: Record<number, { pinned: Column[]; all: number[] }>;
  links: Link[];
  cardsBeyond: number;
}

export interface Picture {
  seeds: number[];
  moreSeeds: number;
  business: boolean;
  hasTerms: boolean;
  indirect: boolean;
  leftOutAsIndirect: number;
  hasLineage: boolean;
  overlays: { id: number; name: string }[];
  nodes: Card[];
  links: Link[];
  trace: Trace | null;
  /** The revision with which it is compared. */
  since?: number;
  firstColumns: Page<Column> | null;
}

export interface StoredEdge {
  id: number;
  from: string;
  to: string;
  kind: string;
  expression: string;
  looksLike: string | null;
  block: string;
  hide: string;
  process: Entity | null;
  source: string;
  since: number;
  sinceTime: string;
}

export async function get<T>(url: string, signal?: AbortSignal): Promise<T> {
  const response = await fetch(url, { signal });
  if (response.redirected) location.reload(); // the session ended
  if (response.ok) return response.json();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  throw new Error(page.querySelector("[data-error]")?.textContent ?? "The server refused that.");
}

/** Keeps the last answer while the next is on its way, so that nothing flickers. */
export function useAnswer<T>(url: string): { answer?: T; error?: string; busy: boolean } {
  const [last, setLast] = useState<{ url?: string; answer?: T; error?: string }>({});
  useEffect(() => {
    const request = new AbortController();
    get<T>(url, request.signal).then(
      (answer) => setLast({ url, answer }),
      (error: Error) =>
        request.signal.aborted || setLast((before) => ({ ...before, url, error: error.message })),
    );
    return () => request.abort();
  }, [url]);
  return { answer: last.answer, error: last.error, busy: last.url !== url };
}
