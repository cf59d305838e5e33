import type { Mark } from "./api";

const PREFIX = { own: "", inherited: "", contains: "contains ", may_hold: "may hold " };

export function markText(mark: Mark): string {
  return PREFIX[mark.holding] + mark.name;
}
