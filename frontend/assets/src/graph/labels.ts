// The wording of numbers, tags, changes and buttons.
import type { Neighbours, Tag } from "./api";

export const CHANGE_LABELS = { added: "new", changed: "changed", removed: "gone" };

const TAG_PREFIXES = { own: "", inherited: "", contains: "contains ", may_hold: "may hold " };

export function formatNumber(value: number): string {
  return value.toLocaleString("en");
}

/** Returns a count with its noun, such as "1 column" or "1,200 columns". */
export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function tagLabel(tag: Tag): string {
  return TAG_PREFIXES[tag.holding] + tag.name;
}

/** Returns how an entity comes to have a tag, such as "inherited" or "may hold". */
export function holdingLabel(tag: Tag): string {
  return tag.holding.replace("_", " ");
}

/** Returns the text of an expand button, or "" if there is nothing to expand or collapse. */
export function expandButtonLabel(neighbours: Neighbours | undefined): string {
  if (neighbours?.byHand) return "−";
  return neighbours?.waiting ? `+${formatNumber(neighbours.waiting)}` : "";
}
