// What each box holds, and so how big it is.
import type { Card, Column, Direction, Mark, Picture, Side } from "./api";
import { COLUMNS_PER_PAGE, type Listing } from "./columns";
import {
  BAR,
  clamp,
  fit,
  HEAD_PADDING,
  NAME_FONT,
  NAME_LINE,
  ROW,
  TAG_LINE,
  TEXT_FONT,
  widthOf,
  wrap,
} from "./sizes";
import { markText } from "./labels";

interface Sized {
  id: string;
  width: number;
  height: number;
  /** How far below its top the lines attach. */
  anchor: number;
  dimmed: boolean;
  group?: string;
}

export interface Row extends Column {
  shown: string;
  traced: boolean;
}

export interface CardBox extends Sized {
  kind: "card";
  card: Card;
  isSeed: boolean;
  nameLines: string[];
  place: string;
  marks: Mark[];
  pinned: Row[];
  morePinned: number;
  listing: Listing | null;
  rows: Row[];
  isPaged: boolean;
}

export interface ChipBox extends Sized {
  kind: "chip";
  card: Card;
  isSeed: boolean;
  nameLines: string[];
}

/** "N more", or "N hidden", which has no list to open. */
export interface GroupBox extends Sized {
  kind: "more" | "hidden";
  count: number;
  of?: { card: Card; direction: Direction };
}

export type Box = CardBox | ChipBox | GroupBox;

const CARD = { least: 200, most: 330, besideName: 46, besideColumns: 46 };
const CHIP = { most: 190, beside: 44 };

export function cardBox(card: Card, picture: Picture, listing: Listing | null): CardBox {
  const traced = picture.trace?.cards[card.id];
  const pinnedIds = new Set(traced?.pinned.map((column) => column.id));
  const listed = listing?.rows.filter((column) => !pinnedIds.has(column.id)) ?? [];
  const columns = [...(traced?.pinned ?? []), ...listed];
  const beside = CARD.besideName + (card.columns ? CARD.besideColumns : 0);
  const place = [card.type, [...new Set([card.parts[0], card.parts.at(-2)])].join(" › ")].join(
    " · ",
  );
  const needed = Math.max(
    widthOf(card.name, NAME_FONT) + beside,
    widthOf(place, TEXT_FONT) + beside,
    ...columns.map(
      (column) =>
        widthOf(`${column.name}    ${column.dataType}`, TEXT_FONT) +
        28 +
        14 * (column.tags.length + Math.sign(column.blocks.length)),
    ),
  );
  const width = clamp(Math.ceil(needed / 10) * 10, CARD.least, CARD.most);
  const row = (column: Column): Row => ({
    ...column,
    shown: fit(column.name, width - 30, TEXT_FONT),
    traced: traced?.all.includes(column.id) ?? false,
  });

  const nameLines = wrap(card.name, width - beside, NAME_FONT);
  let room = width - 44;
  const marks = card.tags.filter((mark) => (room -= widthOf(markText(mark), TEXT_FONT) + 22) > 0);
  const head = HEAD_PADDING + nameLines.length * NAME_LINE + (card.tags.length ? TAG_LINE : 0);
  const morePinned = traced ? traced.all.length - traced.pinned.length : 0;
  const isPaged = listing !== null && card.columns > COLUMNS_PER_PAGE;
  // A paged list keeps its height, so that paging and filtering move nothing.
  const rowCount =
    pinnedIds.size + Math.sign(morePinned) + (isPaged ? COLUMNS_PER_PAGE : listed.length);
  return {
    kind: "card",
    id: `${card.id}`,
    width,
    height: head + rowCount * ROW + (isPaged ? 2 * BAR : 0) + (rowCount ? 6 : 0),
    anchor: head / 2,
    dimmed: picture.trace !== null && !traced,
    card,
    isSeed: picture.seeds.includes(card.id),
    nameLines,
    marks,
    place: fit(place, width - beside, TEXT_FONT),
    pinned: traced?.pinned.map(row) ?? [],
    morePinned,
    listing,
    rows: (isPaged ? (listing?.rows ?? []) : listed).map(row),
    isPaged,
  };
}

export function chipBox(card: Card, picture: Picture): ChipBox {
  const nameLines = wrap(card.name, CHIP.most - CHIP.beside, TEXT_FONT);
  const height = 10 + nameLines.length * 16;
  const onTrace = picture.trace?.links.some((link) =>
    [link.from, link.via, link.to].includes(card.id),
  );
  return {
    kind: "chip",
    id: `${card.id}`,
    width: Math.max(...nameLines.map((line) => widthOf(line, TEXT_FONT))) + CHIP.beside,
    height,
    anchor: height / 2,
    dimmed: onTrace === false,
    card,
    isSeed: picture.seeds.includes(card.id),
    nameLines,
  };
}

export function groupBox(kind: GroupBox["kind"], count: number, of?: GroupBox["of"]): GroupBox {
  const id = `${kind}-${of?.card.id}-${of?.direction}`;
  return { kind, id, width: 130, height: 32, anchor: 16, dimmed: false, count, of };
}

export function rowAnchor(box: CardBox, column: number): number {
  return 2 * box.anchor + 2 + (box.pinned.findIndex((row) => row.id === column) + 0.5) * ROW;
}

/** The text on a side's button, if it has one. */
export function expanderLabel(side: Side | undefined): string {
  if (side?.byHand) return "−";
  return side?.waiting ? `+${side.waiting.toLocaleString("en")}` : "";
}

/** How far the button sticks out. Lines to the card's head end there. */
export function expanderReach(box: Box | undefined, direction: Direction): number {
  const label =
    box &&
    "card" in box &&
    (box.kind === "card" || box.isSeed) &&
    expanderLabel(box.card[direction]);
  return label ? Math.max(26, 12 + 7 * label.length) - 5 : 0;
}
