// Tags on cards and columns, and the overlay that colours one of them.
import type { Mark, Tagged } from "./api";
import { Icon, useControls } from "./context";
import { markText } from "./labels";

export function TagChip({ mark }: { mark: Mark }) {
  return (
    <span
      className={`tag tag-${mark.colour} tag-${mark.holding}`}
      title={mark.holding.replace("_", " ")}
    >
      {markText(mark)}
    </span>
  );
}

/** The classes that colour something under the chosen overlay, and whether a block sits on it. */
export function useOverlay(item: Tagged): { tint?: string; isBlocked: boolean } {
  const overlay = Number(useControls().address.params.get("overlay"));
  const mark = item.tags.find(({ kindOf }) => kindOf.includes(overlay));
  return {
    tint: mark && `tinted tint-${mark.holding} tag-${mark.colour}`,
    isBlocked: item.blocks.includes(overlay),
  };
}

export function BlockSign() {
  return (
    <span className="g-block" role="img" aria-label="Blocked here" title="The tag is blocked here">
      <Icon name="ban" />
    </span>
  );
}
