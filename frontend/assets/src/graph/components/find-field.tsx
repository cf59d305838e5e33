import { useState } from "react";
import type { DiagramNode } from "../diagram/types";

interface FindFieldProps {
  nodes: DiagramNode[];
  /** Called with the current match, or with undefined if nothing matches. */
  onFind(nodeId?: string): void;
}

/** Finds nodes by their name or the name of a visible column. Enter moves to the next match. */
export function FindField({ nodes, onFind }: FindFieldProps) {
  const [text, setText] = useState("");
  const [matchIndex, setMatchIndex] = useState(0);
  function find(newText: string, newIndex: number) {
    setText(newText);
    setMatchIndex(newIndex);
    const matches = matchingNodes(nodes, newText);
    onFind(matches[newIndex % matches.length]?.id);
  }
  const count = matchingNodes(nodes, text).length;
  const position = count ? `${(matchIndex % count) + 1}/${count}` : "none";
  return (
    <span className="g-find">
      <input
        className="form-control form-control-sm"
        placeholder="Find in graph"
        aria-label="Find in graph"
        value={text}
        onChange={(event) => find(event.target.value, 0)}
        onKeyDown={(event) => event.key === "Enter" && find(text, matchIndex + 1)}
      />
      <output>{text && position}</output>
    </span>
  );
}

function matchingNodes(nodes: DiagramNode[], text: string): DiagramNode[] {
  if (!text) return [];
  const isMatch = (name: string) => name.toLowerCase().includes(text.toLowerCase());
  return nodes.filter((node) => namesIn(node).some(isMatch));
}

function namesIn(node: DiagramNode): string[] {
  if (!("entity" in node)) return [];
  const columns = node.kind === "card" ? [...node.pinnedRows, ...node.pageRows] : [];
  return [node.entity, ...columns].map(({ name }) => name);
}
