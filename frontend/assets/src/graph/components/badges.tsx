// The small markers on nodes and column rows.
import type { Change, Tag } from "../api";
import { CHANGE_LABELS, holdingLabel, tagLabel } from "../labels";
import { Icon } from "./icon";

export function TagBadge({ tag }: { tag: Tag }) {
  return (
    <span className={`tag tag-${tag.colour} tag-${tag.holding}`} title={holdingLabel(tag)}>
      {tagLabel(tag)}
    </span>
  );
}

export function TagDot({ tag }: { tag: Tag }) {
  return (
    <span
      className={`g-dot tag-${tag.colour} dot-${tag.holding}`}
      role="img"
      aria-label={`${tag.name}, ${tag.holding}`}
      title={`${tagLabel(tag)} (${holdingLabel(tag)})`}
    />
  );
}

export function BlockedBadge() {
  return (
    <span className="g-block" role="img" aria-label="Blocked here" title="The tag is blocked here">
      <Icon name="ban" />
    </span>
  );
}

/** Says how an entity has changed since the revision that the graph is compared with. */
export function ChangeBadge({ change }: { change?: Change }) {
  return change && <span className={`g-change ${change}`}>{CHANGE_LABELS[change]}</span>;
}
