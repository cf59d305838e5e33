"""Reads Open Manta CSV into a batch: seven files, or one whose rows start with their kind."""

from collections.abc import Sequence

from catalog.batch import Batch, concatenate
from catalog.batch.builder import BatchBuilder
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile
from lineage.formats.manta.bundles import find_bundles, is_manta
from lineage.formats.manta.letter_case import warnings_of_letter_case
from lineage.formats.manta.load import Load
from lineage.formats.manta.references import PathReferences


def read(files: Sequence[InputFile], context: ReadContext) -> Batch:
    bundles = find_bundles(files, context)
    references = PathReferences(context.lookup)
    loads = []
    for done, bundle in enumerate(bundles):
        context.progress(f"Reading {bundle.name}", 0.2 * done / len(bundles))
        load = Load(*bundle.read(context))
        references.add_entities(load.entities)
        context.warnings.extend(warnings_of_letter_case(load.entities, context.resolver))
        loads.append(load)
    # A path may name a node of any file, so edges and attributes wait until all nodes are known.
    batches = [load.finish(references) for load in loads]
    return concatenate(batches) if batches else BatchBuilder().build()


OPEN_MANTA = Format(
    name="manta",
    description="Open Manta bundles (node.csv, edge.csv and their like, or the single-file form)",
    recognises=is_manta,
    read=read,
    is_repeatable=True,
)
