"""A check's result in words, from its JSON, which is all that a remote server sends."""

import re
from typing import Any

from catalog.words import join_phrases, pluralise

Json = dict[str, Any]
_ROWS_IN_COMMENT = 50  # a pull request's comment has a limited length
_MARKS = {"safe": "✅", "unknown": "⚠️", "breaks": "❌"}


def headline(result: Json) -> str:
    changes = result["changes"]
    if result["verdict"] == "breaks":
        broken = {b["id"] for change in changes for b in change["breaks"]}
        count = len(broken) + sum(change["hidden_breaks"] for change in changes)
        return (
            f"This breaks {pluralise(count, 'thing')}."
            if count
            else "This breaks a view of its own."
        )
    if result["verdict"] == "unknown":
        return "Whether this is safe is unknown."
    return "This is safe: " + (
        "nothing needs what it changes." if changes else "it takes nothing away."
    )


def title(change: Json) -> str:
    path = (
        change["entity"]["path"] if change["entity"] else " ".join(change["statement"].split())[:80]
    )
    return (
        path
        if change["action"] == "unknown" or not change["entity"]
        else f"{change['action'].capitalize()} {path}"
    )


def notes(change: Json) -> list[str]:
    said = list(change["reasons"])
    if change["hidden_breaks"]:
        said.append(
            f"It breaks {pluralise(change['hidden_breaks'], 'thing')} that you may not see."
        )
    if change["tags"]:
        said.append(f"It is tagged {join_phrases(change['tags'])}.")
    if change["owners"]:
        said.append(f"It is owned by {join_phrases(change['owners'])}.")
    if reach := len(change["affected"]) + change["hidden"]:
        said.append(f"It affects {pluralise(reach, 'entity')} in all.")
    return said


def table_of(change: Json) -> list[tuple[str, ...]]:
    rows = [
        (b["path"], b["type"], b["why"], ", ".join(b["owners"]), ", ".join(b["tags"]))
        for b in change["breaks"]
    ]
    return [("Breaks", "Type", "Why", "Owners", "Tags"), *rows]


def as_markdown(result: Json) -> str:
    lines = [
        f"### {_MARKS[result['verdict']]} Schema check: {result['verdict']}",
        "",
        headline(result),
    ]
    for change in result["changes"]:
        place = f"{change['file']}, line {change['line']}"
        lines += [
            "",
            f"#### {_MARKS[change['verdict']]} {_plain(title(change))}",
            "",
            _plain(place),
            "",
        ]
        lines += [f"- {_plain(note)}" for note in notes(change)]
        header, *rows = table_of(change)
        if rows:
            shown = (map(_plain, row) for row in rows[:_ROWS_IN_COMMENT])
            lines += [
                "",
                *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *shown]),
            ]
        if more := len(rows[_ROWS_IN_COMMENT:]):
            lines += ["", f"And {more:,} more, which `headwater check` lists."]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    """A name must not become markup, a link or a mention. Inside a word, `_` is none of these."""
    text = re.sub(
        r"[\\`*\[\]<>|#&~!$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.",
        r"\\\g<0>",
        " ".join(text.split()),
    )
    return re.sub(r"(?<!\w)@", "@\u200b", text)
