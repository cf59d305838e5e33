"""Results go to standard output; messages and progress to standard error."""

import json
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from catalog.progress import Progress

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_WIDEST_COLUMN = 60

json_printed = threading.Event()


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def harmless(text: str) -> str:
    """A name must not be able to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def say(message: str, style: str = "") -> None:
    _console(stderr=True).print(Text(harmless(message), style))


def print_text(text: str = "", style: str = "") -> None:
    _console().print(Text(harmless(text), style))


def print_json(value: Any) -> None:
    json_printed.set()
    sys.stdout.write(json.dumps(value) + "\n")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that never cut or wrap a cell, so that a path can be copied or grepped."""
    cells = [[harmless(str(cell)).replace("\n", "\\n") for cell in row] for row in [header, *rows]]
    widths = [min(max(map(cell_len, c)), _WIDEST_COLUMN) for c in zip(*cells, strict=True)]
    lines = [
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]
    print_text(lines[0], "bold")
    sys.stdout.writelines(f"{line}\n" for line in lines[1:])


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich import progress

    console = _console(stderr=True)
    with progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda stage, done: bar.update(task, description=harmless(stage), completed=done)
