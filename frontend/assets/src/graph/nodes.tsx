import { BASE } from "./address";
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import type { ComponentType } from "react";
import type { Card, Direction } from "./api";
import {
  type CardBox,
  type ChipBox,
  expanderLabel,
  type GroupBox,
  groupBox,
  type Row,
} from "./boxes";
import { ChangeMark } from "./changes";
import { COLUMNS_PER_PAGE } from "./columns";
import { classes, counted, Icon, Pager, useControls } from "./context";
import { ROW, TAG_LINE } from "./sizes";
import { markText } from "./labels";
import { BlockSign, TagChip, useOverlay } from "./tags";

type Props<B> = NodeProps<Node<{ box: B }>>;

function CardNode({ data: { box } }: Props<CardBox>) {
  const { columns, holdStill, found } = useControls();
  const { card, listing } = box;
  const { tint, isBlocked } = useOverlay(card);
  function toggle() {
    holdStill(box.id);
    if (listing) columns.fold(card.id);
    else columns.list(card.id);
  }
  return (
    <div
      className={classes(
        "g-card",
        tint,
        box.isSeed && "seed",
        box.dimmed && "dimmed",
        found === box.id && "found",
      )}
    >
      <div
        className="g-head"
        style={{ height: 2 * box.anchor - 2 - (card.tags.length ? TAG_LINE : 0) }}
      >
        <span className={`g-kind role-${card.role}`}>
          <Icon name={card.icon} />
        </span>
        <a className="g-title nopan" href={`${BASE}entities/${card.id}/lineage`} title={card.path}>
          <span className="g-name">{box.nameLines.join("\n")}</span>
          <span className="g-place">{box.place}</span>
        </a>
        {card.columns > 0 && (
          <button
            className="plain g-fold nopan"
            aria-expanded={listing !== null}
            aria-label={`${counted(card.columns, "column")} of ${card.name}`}
            onClick={toggle}
          >
            {card.columns}
            <Icon name="chevron-down" />
          </button>
        )}
      </div>
      {card.tags.length > 0 && (
        <a
          className="g-tags nopan"
          href={`${BASE}entities/${card.id}/tags`}
          title={card.tags.map(markText).join(", ")}
        >
          {box.marks.map((mark) => (
            <TagChip key={mark.name} mark={mark} />
          ))}
          {card.tags.length > box.marks.length && `+${card.tags.length - box.marks.length}`}
        </a>
      )}
      {isBlocked && <BlockSign />}
      <ChangeMark change={card.change} />
      {(listing || box.pinned.length > 0) && <Columns box={box} />}
      <Expanders card={card} top={box.anchor} />
    </div>
  );
}

function Columns({ box }: { box: CardBox }) {
  const { columns, holdStill } = useControls();
  const { card, listing } = box;
  const rows = (list: Row[]) =>
    list.map((row) => <ColumnRow key={row.id} row={row} card={box.id} />);
  function list(filter: string, page: number) {
    holdStill(box.id);
    columns.list(card.id, filter, page);
  }
  return (
    <div className="g-columns nopan">
      {rows(box.pinned)}
      {box.morePinned > 0 && (
        <div className="g-row quiet">and {box.morePinned} more on the trace</div>
      )}
      {listing && box.isPaged ? (
        <>
          <input
            className="g-filter"
            type="search"
            placeholder="Filter columns"
            aria-label={`Filter the columns of ${card.name}`}
            defaultValue={listing.filter}
            onChange={(event) => list(event.target.value, 1)}
          />
          <div style={{ height: COLUMNS_PER_PAGE * ROW }}>{rows(box.rows)}</div>
          <Pager
            page={listing.page}
            size={COLUMNS_PER_PAGE}
            total={listing.total}
            go={(page) => list(listing.filter, page)}
          />
        </>
      ) : (
        rows(box.rows)
      )}
    </div>
  );
}

function ColumnRow({ row, card }: { row: Row; card: string }) {
  const { address, holdStill, tracedColumn } = useControls();
  const { tint, isBlocked } = useOverlay(row);
  const isChosen = tracedColumn === row.id;
  function choose() {
    holdStill(card);
    address.set({ trace: isChosen ? null : `${row.id}` });
  }
  return (
    <button
      className={classes("g-row", tint, row.traced && "traced")}
      aria-pressed={isChosen}
      title={row.name}
      onClick={choose}
    >
      <span className="g-column">{row.shown}</span>
      {row.tags.map((mark) => (
        <span
          key={mark.name}
          className={`g-dot tag-${mark.colour} dot-${mark.holding}`}
          role="img"
          aria-label={`${mark.name}, ${mark.holding}`}
          title={`${markText(mark)} (${mark.holding.replace("_", " ")})`}
        />
      ))}
      {isBlocked && <BlockSign />}
      <span className="g-type">{row.dataType}</span>
    </button>
  );
}

function Expanders({ card, top }: { card: Card; top: number }) {
  const { address, holdStill, choose } = useControls();
  return (["upstream", "downstream"] as Direction[]).map((direction) => {
    const side = card[direction];
    const key = `${card.id}${direction[0]}`;
    const text = expanderLabel(side);
    if (!side || !text) return null;
    function toggle() {
      // An open side's group may lie off the screen, so its button leads there too.
      if (side?.opened && !side.byHand)
        return choose({ group: groupBox("more", side.waiting, { card, direction }) });
      holdStill(`${card.id}`);
      address.toggle("open", key);
    }
    const label = `${side.byHand ? "Collapse" : `Show ${side.waiting} more`} ${direction} of ${card.name}`;
    return (
      <button
        key={key}
        className={`g-expand nopan ${direction}`}
        style={{ top }}
        aria-label={label}
        title={label}
        onClick={toggle}
      >
        {text}
      </button>
    );
  });
}

function ChipNode({ data: { box } }: Props<ChipBox>) {
  const { found } = useControls();
  const { card } = box;
  const { isBlocked } = useOverlay(card);
  return (
    <>
      <a
        className={classes(
          "g-chip nopan",
          box.isSeed && "seed",
          box.dimmed && "dimmed",
          found === box.id && "found",
        )}
        href={`${BASE}entities/${card.id}`}
        title={`${card.type} ${card.path}`}
      >
        <Icon name="code" />
        <span>{box.nameLines.join("\n")}</span>
      </a>
      {isBlocked && <BlockSign />}
      <ChangeMark change={card.change} />
      {box.isSeed && <Expanders card={card} top={box.anchor} />}
    </>
  );
}

function MoreNode({ data: { box } }: Props<GroupBox>) {
  const { choose } = useControls();
  return (
    <button className="g-more nopan" onClick={() => choose({ group: box })}>
      {box.count.toLocaleString("en")} more
    </button>
  );
}

function HiddenNode({ data: { box } }: Props<GroupBox>) {
  return (
    <a
      className="g-more quiet nopan"
      href={`${BASE}impact?entity=${box.of?.card.id}&direction=${box.of?.direction}`}
      title="You have no access to these. The impact report goes through them."
    >
      <Icon name="lock" /> {box.count.toLocaleString("en")} hidden
    </a>
  );
}

function FrameNode({ data }: NodeProps<Node<{ title: string }>>) {
  return <div className="g-frame">{data.title}</div>;
}

/** Lines draw their own ends, but React Flow drops an edge whose node has no handles. */
function withHandles<P extends object>(Body: ComponentType<P>) {
  return (props: P) => (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Body {...props} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

export const nodeTypes = {
  card: withHandles(CardNode),
  chip: withHandles(ChipNode),
  more: withHandles(MoreNode),
  hidden: withHandles(HiddenNode),
  frame: FrameNode,
};
