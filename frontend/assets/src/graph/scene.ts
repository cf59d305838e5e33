// From the server's picture to boxes and the lines between them, not yet placed.
import type { Effect, Link, Picture } from "./api";
import { type Box, cardBox, chipBox, groupBox } from "./boxes";
import type { Listings } from "./columns";

export interface Switches {
  focus: number;
  scripts: boolean;
  grouping: string;
}

export interface Line {
  id: string;
  /** The boxes that it joins, with any script between them. */
  boxes: string[];
  /** Its ends as the server knows them: cards, scripts or, on a trace, columns. */
  link?: Link;
  effect: Effect | "none";
  traced: boolean;
}

export interface Scene {
  boxes: Box[];
  lines: Line[];
}

export const BY_PROVIDER = "(provider)";
const STRENGTH = ["none", "possible", "indirect", "direct"];

export function pairsOf(boxes: string[]): [string, string][] {
  return boxes.slice(1).map((to, n) => [boxes[n] ?? to, to]);
}

export function sceneOf(picture: Picture, listings: Listings, switches: Switches): Scene {
  const boxes = new Map<string, Box>();
  for (const card of picture.nodes) {
    const isScript = card.role === "process";
    if (isScript && !switches.scripts && !picture.seeds.includes(card.id)) continue;
    const opensByItself = card.id === switches.focus && picture.firstColumns;
    const listing =
      card.id in listings ? listings[card.id] : opensByItself && { ...opensByItself, filter: "" };
    const box = isScript ? chipBox(card, picture) : cardBox(card, picture, listing || null);
    if (!isScript)
      box.group =
        switches.grouping === BY_PROVIDER ? card.parts[0] : card.groups[switches.grouping];
    boxes.set(box.id, box);
  }

  const lines = new Map<string, Line>();
  function add(line: Line): void {
    const known = lines.get(line.id);
    const isStronger = !known || STRENGTH.indexOf(line.effect) > STRENGTH.indexOf(known.effect);
    const change = line.link?.change;
    // Several links can share one stretch of line, to or from a script.
    if (known?.link && line.link && known.link.change !== change)
      [known.link, line.link] = [known.link, line.link].map((l) => ({
        ...l,
        change: "changed" as const,
      }));
    if (isStronger && line.boxes.every((id) => boxes.has(id))) lines.set(line.id, line);
  }
  const shownScript = (link: Link) =>
    switches.scripts && boxes.has(`${link.via}`) ? link.via : null;

  for (const link of picture.links) {
    const via = shownScript(link);
    const script = boxes.get(`${via}`);
    if (script) script.group ??= boxes.get(`${link.to}`)?.group;
    const parts = via
      ? [
          { ...link, to: via },
          { ...link, from: via },
        ]
      : [{ ...link, via }];
    for (const part of parts) {
      const ends = [`${part.from}`, `${part.to}`];
      add({ id: ends.join(">"), boxes: ends, link: part, effect: link.effect, traced: false });
    }
  }

  const cardOfColumn = new Map<number, string>();
  for (const [card, { pinned }] of Object.entries(picture.trace?.cards ?? {})) {
    for (const column of pinned) cardOfColumn.set(column.id, card);
  }
  for (const link of picture.trace?.links ?? []) {
    const via = shownScript(link);
    const passes = [link.from, ...(via ? [via] : []), link.to];
    const joined = passes.map((id) => cardOfColumn.get(id) ?? `${id}`);
    add({
      id: `trace:${passes.join(">")}`,
      boxes: joined,
      link: { ...link, via },
      effect: link.effect,
      traced: true,
    });
    for (const pair of pairsOf(joined)) lines.delete(pair.join(">")); // the trace stands in for it
  }

  for (const card of picture.nodes.filter(({ id }) => boxes.has(`${id}`))) {
    for (const direction of ["upstream", "downstream"] as const) {
      const side = card[direction];
      const counts = { more: side?.opened ? side.waiting : 0, hidden: side?.hidden };
      for (const kind of ["more", "hidden"] as const) {
        if (!counts[kind]) continue;
        const box = groupBox(kind, counts[kind], { card, direction });
        const ends = direction === "upstream" ? [box.id, `${card.id}`] : [`${card.id}`, box.id];
        boxes.set(box.id, box);
        add({ id: ends.join(">"), boxes: ends, effect: "none", traced: false });
      }
    }
  }
  if (picture.moreSeeds) {
    const box = groupBox("more", picture.moreSeeds);
    boxes.set(box.id, box);
  }
  return { boxes: [...boxes.values()], lines: [...lines.values()] };
}
