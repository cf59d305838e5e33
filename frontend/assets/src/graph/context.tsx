import { createContext, useContext } from "react";
import type { Address } from "./address";
import type { GroupBox } from "./boxes";
import type { ColumnControls } from "./columns";
import type { Line } from "./scene";

export type Choice = { line: Line } | { group: GroupBox };

export interface Controls {
  address: Address;
  columns: ColumnControls;
  tracedColumn?: number;
  found?: string;
  choice?: Choice;
  choose(choice?: Choice): void;
  /** Keeps this box where it is on the screen through the next layout. */
  holdStill(box: string): void;
}

export const mayCurate = Boolean(document.getElementById("graph")?.dataset.curates);

export const ControlsContext = createContext<Controls | null>(null);

export function useControls(): Controls {
  const controls = useContext(ControlsContext);
  if (!controls) throw new Error("A part of the graph is used outside it.");
  return controls;
}

export function Icon({ name }: { name: string }) {
  return (
    // The PNG export keeps attributes, not styles, and looks only for the older xlink:href.
    <svg className="icon" aria-hidden="true" fill="none" stroke="currentColor" strokeWidth={1.75}>
      <use xlinkHref={`#${name}`} />
    </svg>
  );
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function classes(...names: (string | false | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

export function Pager(props: {
  page: number;
  size: number;
  total: number;
  go(page: number): void;
}) {
  const { page, size, total, go } = props;
  const [first, last] = [Math.min(total, (page - 1) * size + 1), Math.min(total, page * size)];
  return (
    <div className="g-pager">
      <span>{`${first.toLocaleString("en")}–${last.toLocaleString("en")} of ${total.toLocaleString("en")}`}</span>
      <button
        className="plain"
        aria-label="Previous page"
        disabled={page <= 1}
        onClick={() => go(page - 1)}
      >
        <Icon name="chevron-left" />
      </button>
      <button
        className="plain"
        aria-label="Next page"
        disabled={last >= total}
        onClick={() => go(page + 1)}
      >
        <Icon name="chevron-right" />
      </button>
    </div>
  );
}
