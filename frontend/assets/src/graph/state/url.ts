// Keeps the user's options in the URL, so that a view can be shared and Back undoes a step.
import { useEffect, useMemo, useState } from "react";
import type { Direction } from "../api";

const SERVER_PARAMS = new Set(["hops", "trace", "open", "show", "indirect", "layer", "since"]);

export interface UrlState {
  params: URLSearchParams;
  /** The part of the query string that decides which graph the server sends. */
  serverQuery: string;
  /** Sets parameters, and removes those whose value is null. */
  set(changes: Record<string, string | null>): void;
  /** Adds a value to a repeated parameter, or removes it if it is already there. */
  toggle(name: string, value: string): void;
}

export function useUrlState(): UrlState {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const onPopState = () => setSearch(location.search);
    addEventListener("popstate", onPopState);
    return () => removeEventListener("popstate", onPopState);
  }, []);

  return useMemo(() => {
    function navigate(next: URLSearchParams): void {
      history.pushState(null, "", next.size ? `?${next}` : location.pathname);
      setSearch(location.search);
    }
    function set(changes: Record<string, string | null>): void {
      const next = new URLSearchParams(location.search);
      for (const [name, value] of Object.entries(changes)) {
        if (value === null) next.delete(name);
        else next.set(name, value);
      }
      navigate(next);
    }
    function toggle(name: string, value: string): void {
      const next = new URLSearchParams(location.search);
      if (next.has(name, value)) next.delete(name, value);
      else next.append(name, value);
      navigate(next);
    }
    const params = new URLSearchParams(search);
    const serverParams = [...params].filter(([name]) => SERVER_PARAMS.has(name));
    return { params, serverQuery: String(new URLSearchParams(serverParams)), set, toggle };
  }, [search]);
}

/** Names one side of a node in a URL: "42u" is upstream of entity 42, and "42d" downstream. */
export function sideParam(entityId: number, direction: Direction): string {
  return `${entityId}${direction[0]}`;
}
