// Which cards are unfolded, and the page of columns that each shows.
import { BASE } from "./address";
import { useCallback, useRef, useState } from "react";
import { type Column, get, type Page } from "./api";

export const COLUMNS_PER_PAGE = 10;

export interface Listing extends Page<Column> {
  filter: string;
}

/** A card that is absent has its default: unfolded if it is the focus. null is folded. */
export type Listings = Record<number, Listing | null>;

export interface ColumnControls {
  list(card: number, filter?: string, page?: number): void;
  fold(card: number): void;
}

export function useListings(onError: (message: string) => void): [Listings, ColumnControls] {
  const [listings, setListings] = useState<Listings>({});
  const latest = useRef(new Map<number, symbol>());

  const list = useCallback(
    (card: number, filter = "", page = 1) => {
      const request = Symbol();
      latest.current.set(card, request);
      get<Page<Column>>(
        `${BASE}graph/${card}/columns?${new URLSearchParams({ filter, page: `${page}` })}`,
      ).then(
        (found) => {
          if (latest.current.get(card) !== request) return;
          setListings((all) => ({ ...all, [card]: { ...found, filter } }));
        },
        (error: Error) => onError(error.message),
      );
    },
    [onError],
  );
  const fold = useCallback((card: number) => {
    latest.current.delete(card);
    setListings((all) => ({ ...all, [card]: null }));
  }, []);
  return [listings, { list, fold }];
}
