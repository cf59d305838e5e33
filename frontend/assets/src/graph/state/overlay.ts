import type { Tagged } from "../api";
import { useExplorer } from "./context";

/**
 * Returns how the tag overlay marks an entity or a column: the CSS classes that tint it if it has
 * the chosen tag, and whether that tag is blocked there.
 */
export function useTagOverlay(item: Tagged): { tintClasses?: string; isBlocked: boolean } {
  const { url } = useExplorer();
  const overlayTagId = Number(url.params.get("overlay"));
  const tag = item.tags.find(({ kindOf }) => kindOf.includes(overlayTagId));
  return {
    tintClasses: tag && `tinted tint-${tag.holding} tag-${tag.colour}`,
    isBlocked: item.blocks.includes(overlayTagId),
  };
}
