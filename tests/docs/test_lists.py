"""The manual's lists of limits, findings, commands and routes agree with the code."""

import re

from catalog import limits
from catalog.gaps import Cause
from tests.docs.pages import ROOT
from tests.docs.usage import command_line

# The start of a row of limits.md, and the constants of catalog/limits.py that it states.
ROWS = {
    "An upload": "UPLOAD_BYTES",
    "One file": "FILE_BYTES",
    "All files of an import": "UNPACKED_BYTES FILES",
    "A packed file": "UNPACKED_RATIO UNPACKED_ALLOWANCE WORKBOOK_ALLOWANCE",
    "A cell": "CELL_BYTES",
    "A row": "CELLS_IN_ROW LINE_BYTES",
    "An XLSX workbook": "WORKBOOK_BYTES WORKBOOK_CELLS",
    "JSON": "JSON_NESTING",
    "Atlas hooks": "HOOK_UNPACKED_BYTES",
    "A query log": "LOGGED_STATEMENTS",
    "An entity's name": "NAME_BYTES",
    "A type's or a source's name": "TYPE_LENGTH SOURCE_NAME_LENGTH",
    "Types in one import": "TYPES_IN_BATCH TYPES_DEFINED",
    "Depth of the tree": "TREE_DEPTH",
    "A property written by hand": "EDITED_CHARACTERS",
    "A description": "MARKDOWN_EFFORT MARKDOWN_MARKS MARKDOWN_CELLS",
    "Searched text": "SEARCHED_CHARACTERS",
    "The reason": "REASON_LENGTH",
    "A rule": "RULE_PLACES",
    "Watches": "WATCHES",
    "The URL": "ADDRESS_LENGTH",
    "An asset": "ASSET_SIZE",
    "An SQL statement": "SQL_STATEMENT_CHARACTERS SQL_NESTING",
    "Edges of one statement": "SQL_STATEMENT_EDGES",
    "Columns that one import": "SQL_COLUMNS SQL_COLUMNS_PER_CHARACTER",
    "Rendering": "TEMPLATE_WORK TEMPLATE_WORK_PER_NODE TEMPLATE_WORK_PER_CHARACTER",
    "Parsing a statement": "SQL_STATEMENT_BYTES SQL_SECONDS_PER_CHARACTER SQL_PARSING_SECONDS",
    "Analysing a statement": "SQL_ANALYSIS_SECONDS",
    "Statements that run out": "SQL_OVERRUNS",
    "SQL that a routine builds": "SQL_STRING_VARIANTS SQL_STRING_CHARACTERS",
    "Calls below one": "SQL_CALL_VARIANTS",
    "A scan": "SCAN_CONNECT_SECONDS SCAN_LOCK_SECONDS SCAN_QUERY_SECONDS INSPECTOR_SECONDS",
    "Events in one batch": "EVENTS_IN_BATCH",
    "An event during which": "EVENT_TRIES",
    "An event that gives no lineage": "EDGES_FROM_EACH_TO_EACH",
    "A dataset's symlinks": "EVENT_SYMLINKS",
    "A recording": "RECORDED_PAIRS RECORDING_STEPS",
    "The SQL in an OpenLineage event": "EVENT_SQL_CHARACTERS",
    "Uses of fields and columns": "REPORT_LINKS REPORT_LINKS_PER_PART",
    "The XML": "XML_BYTES XML_ELEMENTS XML_NESTING",
    "Uses of fields in": "USES_OF_FIELDS",
    "A LookML file": "LOOKML_FILE_BYTES",
    "A LookML project": "LOOKML_FIELDS",
    "A Power BI model": "REPORT_PART_BYTES MODEL_BACKUP_BYTES",
    "A DAX formula": "FORMULA_CHARACTERS FORMULA_NESTING QUERY_STEPS QUERY_STEPS_PER_CHARACTER",
    "A request other than": "REQUEST_BYTES",
    "A request's address": "REQUEST_HEAD_BYTES",
    "The time of a request": "REQUEST_SECONDS PROBE_SECONDS",
    "A check, an undo": "COSTLY_WAIT_SECONDS",
    "A check through": "SERVED_CHECK_SECONDS",
    "A page of the API": "PAGE_SIZE",
    "A search": "QUERY_LENGTH QUERY_WORDS",
    "A basket": "BASKET_SIZE",
    "A query in Atlas's DSL": "DSL_CONDITIONS DSL_VALUES",
    "Terms made": "TERMS_IN_REQUEST",
}
NOT_FOR_USERS = {"MIB", "GIB", "LARGEST_NUMBER"}
UNITS = {"": 1, "ms": 0.001, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def amounts_in(text):
    found = re.findall(r"(\d[\d,]*(?:\.\d+)?)(?: (ms|[KMGT]iB))?", text)
    return [float(number.replace(",", "")) * UNITS[unit] for number, unit in found]


def test_each_limit_is_stated_with_its_value():
    rows = dict(re.findall(r"^\| (.+?) \| (.+) \|$", page("limits.md"), re.MULTILINE))
    wrong = []
    for start, names in ROWS.items():
        (text,) = [text for what, text in rows.items() if what.startswith(start)]
        for name in names.split():
            value = getattr(limits, name)
            slack = value / 1000 if text.startswith("Just under") else 1e-9
            if not any(abs(amount - value) <= slack for amount in amounts_in(text)):
                wrong.append(f"{name} is {value}, but the page says: {text}")
    assert wrong == []


def test_no_limit_is_missing_from_the_page():
    constants = {name for name in vars(limits) if name.isupper()}
    assert constants - NOT_FOR_USERS == set(" ".join(ROWS.values()).split())


def test_each_kind_of_finding_and_cause_of_a_gap_is_explained():
    from lineage.health.registry import CHECK_KINDS

    cells = re.findall(r"^\| (.+?) \|", page("health.md"), re.MULTILINE)
    kind_of_cause = dict(re.findall(r"^\| (.+?) \| `(\w+)` \|", page("gaps.md"), re.MULTILINE))
    explained = {*re.findall(r"`(\w+)`", " ".join(cells)), *kind_of_cause.values()}
    assert explained == set(CHECK_KINDS)
    assert set(kind_of_cause) == set(Cause)


def commands(group=None, above=""):
    for name, command in (group or command_line()).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{above}{name} ")
        else:
            yield f"{above}{name}", command


def test_each_command_is_listed_and_explains_its_arguments():
    listed = page("interface.md")
    assert [name for name, _ in commands() if not re.search(f"`{name}[ `]", listed)] == []
    unexplained = [
        f"{name} {parameter.name}"
        for name, command in commands()
        for parameter in command.params
        if not (parameter.help or parameter.hidden)
    ]
    assert unexplained == []


def test_each_route_is_listed():
    from headwater.api.v1.urls import urlpatterns

    patterns = [each for top in urlpatterns for each in getattr(top, "url_patterns", [top])]
    starts = {re.match(r"\^?([\w-]*)", str(each.pattern))[1] for each in patterns}
    listed = set(re.findall(r"/([\w-]+)", page("interface.md").partition("## Routes")[2]))
    assert starts - {""} - listed == set()
