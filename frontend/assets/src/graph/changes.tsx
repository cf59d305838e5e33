// What has changed since an earlier revision. It is said in words, and not by colour alone.
import type { Change } from "./api";
import { useControls } from "./context";

export const CHANGE_WORDS = { added: "new", changed: "changed", removed: "gone" };
export const CHANGE_TONES = { added: "--good", changed: "--caution", removed: "--bad" };

export function ChangeMark({ change }: { change?: Change }) {
  return change && <span className={`g-change ${change}`}>{CHANGE_WORDS[change]}</span>;
}

export function SinceField() {
  const { params, set } = useControls().address;
  const since = params.get("since") ?? "";
  const apply = (typed: string) => typed.trim() !== since && set({ since: typed.trim() || null });
  return (
    <label className="inline">
      Changes since
      <input
        key={since}
        className="form-control form-control-sm moment"
        placeholder="revision or date"
        defaultValue={since}
        onBlur={(event) => apply(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && apply(event.currentTarget.value)}
      />
    </label>
  );
}
