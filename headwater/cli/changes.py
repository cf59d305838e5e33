"""Differences and previews, for a terminal."""

from typing import TYPE_CHECKING, Any

from headwater.cli.output import print_table, print_text

if TYPE_CHECKING:
    from catalog.write.counts import Change

_PREVIEWED = 10


def print_counts(change: "Change") -> None:
    counts = {"Entities": change.entities, "Edges": change.edges}
    print_table(
        ("", "Added", "Changed", "Removed"),
        ((name, f"{c.added:,}", f"{c.changed:,}", f"{c.removed:,}") for name, c in counts.items()),
    )


def print_preview(preview: dict[str, Any]) -> None:
    vanishing, renames = preview["vanishing"], preview["renames"]
    _print_list(
        "Would vanish, although tagged or described",
        vanishing["total"],
        [
            f"{i['path']}  ({', '.join(i['tags'] + i['has'])})"
            for i in vanishing["items"][:_PREVIEWED]
        ],
    )
    _print_list(
        "Likely renames, for `headwater rename`",
        renames["total"],
        [f"{i['path']} → {i['new_name']}  {i['reason']}" for i in renames["items"][:_PREVIEWED]],
    )
    print_lists([found | {"items": found["items"][:_PREVIEWED]} for found in preview["lists"]])


def print_lists(lists: list[dict[str, Any]]) -> bool:
    """False if all are empty."""
    for found in lists:
        _print_list(found["title"], found["total"], list(map(_line, found["items"])))
    return any(found["total"] for found in lists)


def _line(item: str | dict[str, str]) -> str:
    if isinstance(item, str):
        return item
    if "tag" in item:
        return f"{item['path']}  {item['tag']}"
    return f"{item['from']} → {item['to']}{'' if item['kind'] == 'DIRECT' else '  ' + item['kind']}"


def _print_list(title: str, total: int, lines: list[str]) -> None:
    if total:
        print_text(f"\n{title}: {total:,}", "bold")
        more = [f"and {total - len(lines):,} more"] * (0 < len(lines) < total)
        for line in lines + more:
            print_text(f"  {line}")
