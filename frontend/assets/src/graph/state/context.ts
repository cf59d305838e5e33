// The state and actions that the Explorer component shares with every component inside it.
import { createContext, useContext } from "react";
import type { DiagramEdge, PlaceholderNode } from "../diagram/types";
import type { ColumnsState } from "./columns";
import type { UrlState } from "./url";

/** What the side panel shows. */
export type Selection = { edge: DiagramEdge } | { placeholder: PlaceholderNode };

export interface ExplorerState {
  url: UrlState;
  columns: ColumnsState;
  tracedColumnId?: number;
  /** The current match of "Find in graph". */
  foundNodeId?: string;
  selection?: Selection;
  /** Opens the side panel on a selection, or closes it if given undefined. */
  setSelection(selection: Selection | undefined): void;
  /** Keeps a node at the same place on the screen through the next layout. */
  keepInPlace(nodeId: string): void;
}

export const ExplorerContext = createContext<ExplorerState | null>(null);

export function useExplorer(): ExplorerState {
  const state = useContext(ExplorerContext);
  if (!state) throw new Error("useExplorer must be called inside an Explorer.");
  return state;
}
