import { useRef, useState } from "react";
import type { Column, Page } from "../api";
import { config } from "../config";
import type { ColumnPages } from "../diagram/types";
import { fetchJson } from "./requests";

export interface ColumnsState {
  pages: ColumnPages;
  /** Fetches a page of a dataset's columns and shows it on the dataset's card. */
  showPage(datasetId: number, filter?: string, page?: number): void;
  fold(datasetId: number): void;
}

/** Tracks which cards are unfolded, and the page of columns that each shows. */
export function useColumns(onError: (message: string) => void): ColumnsState {
  const [pages, setPages] = useState<ColumnPages>({});
  const latestRequests = useRef(new Map<number, symbol>());

  function showPage(datasetId: number, filter = "", page = 1) {
    const request = Symbol();
    latestRequests.current.set(datasetId, request);
    const query = new URLSearchParams({ filter, page: `${page}` });
    fetchJson<Page<Column>>(`${config.baseUrl}graph/${datasetId}/columns?${query}`).then(
      (columns) => {
        if (latestRequests.current.get(datasetId) !== request) return;
        setPages((previous) => ({ ...previous, [datasetId]: { ...columns, filter } }));
      },
      (error: Error) => onError(error.message),
    );
  }
  function fold(datasetId: number) {
    latestRequests.current.delete(datasetId);
    setPages((previous) => ({ ...previous, [datasetId]: null }));
  }
  return { pages, showPage, fold };
}
