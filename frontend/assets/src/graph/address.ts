// Every choice lives in the URL, so a view can be pasted into a ticket and Back undoes a step.
import { useEffect, useMemo, useState } from "react";

const ASKED_OF_SERVER = new Set(["hops", "trace", "open", "show", "indirect", "layer", "since"]);

/** In the past, every address starts with the moment. */
export const BASE = document.getElementById("graph")?.dataset.base ?? "/";

export interface Address {
  params: URLSearchParams;
  serverQuery: string;
  /** null removes a choice. */
  set(changes: Record<string, string | null>): void;
  /** Adds to or removes from a choice that has several values. */
  toggle(name: string, value: string): void;
}

export function useAddress(): Address {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const follow = () => setSearch(location.search);
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  return useMemo(() => {
    const params = new URLSearchParams(search);
    function go(change: (next: URLSearchParams) => void): void {
      const next = new URLSearchParams(location.search);
      change(next);
      history.pushState(null, "", next.size ? `?${next}` : location.pathname);
      setSearch(location.search);
    }
    return {
      params,
      serverQuery: String(new URLSearchParams([...params].filter(([n]) => ASKED_OF_SERVER.has(n)))),
      set: (changes) =>
        go((next) => {
          for (const [name, value] of Object.entries(changes)) {
            if (value === null) next.delete(name);
            else next.set(name, value);
          }
        }),
      toggle: (name, value) =>
        go((next) => (next.has(name, value) ? next.delete(name, value) : next.append(name, value))),
    };
  }, [search]);
}
