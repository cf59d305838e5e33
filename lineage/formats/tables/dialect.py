"""Telling how a file separates and quotes its cells."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 40
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]')
_OPENING = r'(?:^|(?<=[,;\t|\r\n])|(?<=[,;\t|] ))"'
_QUOTED_CELL = {
    False: re.compile(_OPENING + r'(?:[^"]|"")*+"?'),
    True: re.compile(_OPENING + r'(?:\\[\\"]|[^"]|"")*+"?'),
}
_BACKSLASH = re.compile(rb'\\[\\"]?')
_ESCAPED_QUOTE_INSIDE_CELL = re.compile(rb'\\"[^,;\t|\r\n"]')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool = False  # a space follows every delimiter
    backslash_escapes: bool = False

    def reader(self, text: io.TextIOBase, *, strict: bool) -> Any:
        return csv.reader(
            text,
            delimiter=self.delimiter,
            escapechar="\\" if self.backslash_escapes else None,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def sample_rows(self, sample: str) -> list[list[str]]:
        reader = self.reader(io.StringIO(sample, newline=""), strict=False)
        return list(islice((row for row in reader if any(map(str.strip, row))), _SAMPLE_ROWS))


def declares_delimiter(sample: str) -> bool:
    return bool(_DECLARATION.match(sample))


def dialect_of(sample: str) -> Dialect:
    """With the likeliest quoting, as far as the sample tells."""
    escapes = quoting_guesses(sample.encode(), Dialect(","))[0].backslash_escapes
    declared = _DECLARATION.match(sample)
    # What is inside quotes says nothing: a cell of SQL is full of semicolons, tabs and newlines.
    outside = _QUOTED_CELL[escapes].sub("x", sample)
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda d: _fit(d, outside))
    rows = Dialect(delimiter).sample_rows(outside)
    later_cells = [cell for row in rows[-10:][len(rows) > 1 :] for cell in row[1:] if cell]
    spaced = sum(cell.startswith(" ") for cell in later_cells)
    return Dialect(delimiter, spaced * 3 > len(later_cells) * 2, escapes)


def _fit(delimiter: str, sample: str) -> tuple[int, int]:
    """The right delimiter splits the most rows, and of those that do, into the most cells."""
    widths = [len(row) for row in Dialect(delimiter).sample_rows(sample) if len(row) > 1]
    if not widths:
        return 0, 0
    usual, _ = Counter(widths).most_common(1)[0]
    return len(widths), usual


def quoting_guesses(data: bytes, dialect: Dialect) -> list[Dialect]:
    """Manta escapes with backslashes; spreadsheets and people do not. Likeliest first."""
    dialect = replace(dialect, backslash_escapes=False)
    if b"\\" not in data:
        return [dialect]
    seen = Counter(_BACKSLASH.findall(data))
    escaping = replace(dialect, backslash_escapes=True)
    has_escaped_quote = _ESCAPED_QUOTE_INSIDE_CELL.search(data.replace(b"\\\\", b""))
    if has_escaped_quote or seen[b"\\\\"] > seen[b"\\"] or not seen[b"\\"]:
        return [escaping, dialect]
    return [dialect, escaping]


def with_lone_backslashes_escaped(data: bytes) -> bytes:
    """Parsers drop a backslash that escapes nothing; in `d:\\data` it is meant."""
    if data.count(b"\\") == 2 * data.count(b"\\\\") + data.replace(b"\\\\", b"").count(b'\\"'):
        return data
    return _BACKSLASH.sub(lambda found: b"\\\\" if found[0] == b"\\" else found[0], data)
