import { COLUMNS_PER_PAGE, ROW_HEIGHT } from "../diagram/sizes";
import type { CardNode, ColumnRow } from "../diagram/types";
import { useExplorer } from "../state/context";
import { useTagOverlay } from "../state/overlay";
import { BlockedBadge, GapsDot, TagDot } from "./badges";
import { classNames } from "./class-names";
import { Pager } from "./pager";

/** Lists a card's columns: the traced ones on top, then the current page. */
export function ColumnList({ node }: { node: CardNode }) {
  const { columns, keepInPlace } = useExplorer();
  const { entity, columnPage } = node;
  const renderRows = (rows: ColumnRow[]) =>
    rows.map((row) => <ColumnButton key={row.id} row={row} nodeId={node.id} />);
  function showPage(filter: string, page: number) {
    keepInPlace(node.id);
    columns.showPage(entity.id, filter, page);
  }
  return (
    <div className="g-columns nopan">
      {renderRows(node.pinnedRows)}
      {node.moreTracedCount > 0 && (
        <div className="g-row quiet">and {node.moreTracedCount} more on the trace</div>
      )}
      {columnPage && node.isPaged ? (
        <>
          <input
            className="g-filter"
            type="search"
            placeholder="Filter columns"
            aria-label={`Filter the columns of ${entity.name}`}
            defaultValue={columnPage.filter}
            onChange={(event) => showPage(event.target.value, 1)}
          />
          <div style={{ height: COLUMNS_PER_PAGE * ROW_HEIGHT }}>{renderRows(node.pageRows)}</div>
          <Pager
            page={columnPage.page}
            pageSize={COLUMNS_PER_PAGE}
            total={columnPage.total}
            onChange={(page) => showPage(columnPage.filter, page)}
          />
        </>
      ) : (
        renderRows(node.pageRows)
      )}
    </div>
  );
}

/** Draws one column. Clicking it starts or stops tracing that column. */
function ColumnButton({ row, nodeId }: { row: ColumnRow; nodeId: string }) {
  const { url, keepInPlace, tracedColumnId } = useExplorer();
  const { tintClasses, isBlocked } = useTagOverlay(row);
  const isTraceStart = tracedColumnId === row.id;
  function toggleTrace() {
    keepInPlace(nodeId);
    url.set({ trace: isTraceStart ? null : `${row.id}` });
  }
  return (
    <button
      className={classNames("g-row", tintClasses, row.traced && "traced")}
      aria-pressed={isTraceStart}
      title={row.name}
      onClick={toggleTrace}
    >
      <span className="g-column">{row.label}</span>
      {row.tags.map((tag) => (
        <TagDot key={tag.name} tag={tag} />
      ))}
      {isBlocked && <BlockedBadge />}
      {row.hasGaps && <GapsDot />}
      <span className="g-type">{row.dataType}</span>
    </button>
  );
}
