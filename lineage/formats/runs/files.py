"""Files of reports: one JSON value, an array of them, or one on each line."""

import re
from collections.abc import Iterator, Sequence

from catalog.errors import BadInputError, Problem
from lineage.formats.base import ReadContext, RunFormat
from lineage.formats.files import InputFile
from lineage.formats.runs.observations import RunEvent
from lineage.formats.text import as_utf8, sample_text

_EVENT = re.compile(r'"(eventTime|eventType|runId)"\s*:')
_RECORDING = re.compile(r'"program"\s*:')
_ENDINGS = (".json", ".jsonl", ".ndjson")


def _holding(sign: re.Pattern[str], files: Sequence[InputFile]) -> list[InputFile]:
    heads = (
        (f, sample_text(f.head(2**20)))
        for f in files
        if f.named_by_user or f.name.lower().endswith(_ENDINGS)
    )
    return [
        file
        for file, head in heads
        if head.lstrip("\ufeff \t\r\n")[:1] in "[{" and sign.search(head)
    ]


def read(files: Sequence[InputFile], reading: ReadContext) -> list[RunEvent]:
    from lineage.formats.documents import MalformedError  # pydantic is slow to import
    from lineage.formats.runs.events import report_of_event
    from lineage.formats.runs.recordings import is_recording, report_of_recording

    reports = []
    for file in (
        f for f in files if f.size and (f.named_by_user or f.name.lower().endswith(_ENDINGS))
    ):
        for line, place, value in _values_in(file, reading):
            try:
                is_event = not is_recording(value)
                reports.append(
                    report_of_event(value)
                    if is_event
                    else report_of_recording(value, reading.warnings)
                )
            except MalformedError as error:
                reading.problems.append(Problem(file.name, line, f"{place}{error}"))
    return reports


def _values_in(file: InputFile, reading: ReadContext) -> Iterator[tuple[int | None, str, object]]:
    from lineage.formats.documents import MalformedError, parse_json

    try:
        data = as_utf8(file, reading)
    except BadInputError as error:
        reading.problems.extend(error.problems)
        return
    lines = [(n, text) for n, text in enumerate(data.splitlines(), 1) if text.strip()]
    is_one_on_each = len(lines) > 1 and any(
        re.fullmatch(rb"\{.+\}\s*", text) for _, text in lines[:2]
    )
    is_one_on_each &= not data.lstrip().startswith(b"[")
    for line, text in lines if is_one_on_each else [(None, data)] * bool(lines):
        try:
            value = parse_json(text)
        except MalformedError as error:
            reading.problems.append(Problem(file.name, line, str(error)))
            continue
        if isinstance(value, list):
            yield from ((line, f"Item {n}: ", item) for n, item in enumerate(value, 1))
        else:
            yield line, "", value


OPEN_LINEAGE = RunFormat(
    "openlineage", "OpenLineage events", lambda files: bool(_holding(_EVENT, files)), read
)
FIELD_OPERATIONS = RunFormat(
    "field-operations", "field operations", lambda files: bool(_holding(_RECORDING, files)), read
)
