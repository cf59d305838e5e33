"""Works out which options an earlier release read a source with.

That release stored them only with an upload, while that is kept. Of any other source, only what
the claims leave no doubt of is given.
"""

import re
from collections import Counter

import numpy as np

from catalog.arrays import Ints
from catalog.models import Revision, Source
from catalog.properties import PropertySet
from catalog.read.gaps.earlier import earlier_processes
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role, Strength
from lineage.jobs.models import Job

_UPLOADED = ("format", "dialect", "provider", "schema")
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*")


def infer_options(source: str) -> dict[str, str | bool]:
    last = Revision.objects.filter(source__name=source, undoes=None).order_by("-id").first()
    upload = Job.objects.filter(pk=last.key, kind=Job.Kind.IMPORT).first() if last else None
    if upload and not upload.arguments.get("add"):
        return {name: upload.arguments[name] for name in _UPLOADED if upload.arguments.get(name)}

    reader = CatalogReader.unrestricted()
    source_id = Source.objects.get(name=source).pk
    earlier = earlier_processes(reader)
    scripts = earlier.process[earlier.source == source_id]
    providers = {script.parts[0] for script in reader.describe(scripts)}
    if len(providers) != 1:
        return {}
    (provider,) = providers
    options: dict[str, str | bool] = {}
    # With no provider named, the scripts went to the one that has their dialect's title.
    dialect = _dialect_titled(provider)
    if dialect is None:
        options["provider"] = provider
    elif dialect:  # standard SQL has no name
        options["dialect"] = dialect
    if schema := _default_schema(reader, source_id, scripts):
        options["schema"] = schema
    return options


def _dialect_titled(title: str) -> str | None:
    from lineage.formats.sql.dialects import dialect_names, title_of  # slow to import

    return next((name for name in ("", *dialect_names()) if title_of(name) == title), None)


def _default_schema(reader: CatalogReader, source: int, scripts: Ints) -> str | None:
    """The one schema that holds tables of the source although the scripts never put them there."""
    claims = reader.state.rows.claims
    declared = claims.entity[(claims.source == source) & (claims.strength == Strength.DECLARES)]
    tables = reader.describe(declared[reader.state.role[declared] == Role.DATASET])
    merged = reader.snapshot.properties(np.unique(scripts))
    texts = [PropertySet.from_text(text).source_code for text in merged.texts]
    # A dbt project keeps no text, and a bare table shows that there was no default.
    if not any(texts) or any(len(table.parts) < 3 for table in tables):
        return None
    text = "\n".join(texts).casefold()
    if re.search(r"search_path|current_schema|\bset\s+schema\b|^\s*use\s", text, re.MULTILINE):
        return None

    qualified = Counter(re.findall(r"""\.\s*["`\[]?(\w+)""", text))
    written = Counter(re.findall(r"\w+", text))
    schemas = {
        table.parts[1:-1]
        for table in tables
        if written[table.name.casefold()] and not qualified[table.name.casefold()]
    }
    if len(schemas) != 1:
        return None
    (parts,) = schemas
    return ".".join(parts) if all(map(_PLAIN_NAME.fullmatch, parts)) else None
