import { formatNumber } from "../labels";
import { Icon } from "./icon";

interface PagerProps {
  page: number;
  pageSize: number;
  total: number;
  onChange(page: number): void;
}

export function Pager({ page, pageSize, total, onChange }: PagerProps) {
  const first = Math.min(total, (page - 1) * pageSize + 1);
  const last = Math.min(total, page * pageSize);
  return (
    <div className="g-pager">
      <span>{`${formatNumber(first)}–${formatNumber(last)} of ${formatNumber(total)}`}</span>
      <button
        className="plain"
        aria-label="Previous page"
        disabled={page <= 1}
        onClick={() => onChange(page - 1)}
      >
        <Icon name="chevron-left" />
      </button>
      <button
        className="plain"
        aria-label="Next page"
        disabled={last >= total}
        onClick={() => onChange(page + 1)}
      >
        <Icon name="chevron-right" />
      </button>
    </div>
  );
}
