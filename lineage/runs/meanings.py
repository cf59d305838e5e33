"""Restates a job's observations in names that each mean one dataset.

A name that was used again after a rename, or that several datasets share, cannot be left to a
merge. What it means is worked out from all that is stored, so the order of arrival plays no part.
"""

from dataclasses import replace

from catalog.models import Observation
from lineage.formats.runs.observations import (
    DatasetRef,
    ObservedDataset,
    ObservedEdge,
    ObservedLineage,
)
from lineage.runs.name_index import former_names_of, key_of, names_of
from lineage.runs.renames import Renames
from lineage.runs.symlinks import SharedNames


class Meanings:
    """What all jobs' events say of the names in these lineages."""

    def __init__(self, lineages: list[ObservedLineage]) -> None:
        datasets = [dataset for lineage in lineages for dataset in lineage.datasets]
        keys = {key_of(name) for each in datasets for name in (each.ref, *each.other_names)}
        linked = [each for each in datasets if each.other_names]
        self.shared = SharedNames(
            {key_of(name) for each in linked for name in (each.ref, *each.other_names)}
        )
        self.renames = Renames(
            keys | {key_of(old) for each in datasets for old in each.former_names}
        )
        # Whether this job's runs may change what a name means to other jobs.
        self.writes_renamed = any(
            key_of(name) in self.renames.keys
            for each in datasets
            if each.is_written
            for name in names_of(each)
        )

    @property
    def has_doubtful_names(self) -> bool:
        """Whether what a name meant in an earlier run may have changed since."""
        return bool(self.renames.keys or self.shared.keys)

    def restate(self, row: Observation, lineage: ObservedLineage) -> ObservedLineage:
        restated = {dataset.ref: self._datasets_meant(row, dataset) for dataset in lineage.datasets}
        if all(restated[dataset.ref] == [dataset] for dataset in lineage.datasets):
            return lineage

        def meant(ref: DatasetRef) -> list[DatasetRef]:
            datasets = restated.get(ref.without_field())
            return [each.ref.with_field(ref.field) for each in datasets] if datasets else [ref]

        # Where one run fills a table and renames it, both names stay, and an edge joins them.
        written = {dataset.ref for dataset in lineage.datasets if dataset.is_written}
        targets = {dataset.ref for dataset in lineage.datasets if dataset.former_names}
        moves = [
            ObservedEdge(old, dataset.ref)
            for dataset in lineage.datasets
            for old in former_names_of(dataset)
            if old in written and old not in targets
        ]
        edges = [
            replace(edge, start=start, end=end)
            for edge in (*moves, *lineage.edges)
            for start in meant(edge.start)
            for end in meant(edge.end)
        ]
        gaps = lineage.gaps and [
            replace(gap, output=output) for gap in lineage.gaps for output in meant(gap.output)
        ]
        datasets = [each for found in restated.values() for each in found]
        return replace(lineage, datasets=datasets, edges=edges, gaps=gaps)

    def _datasets_meant(self, row: Observation, dataset: ObservedDataset) -> list[ObservedDataset]:
        if dataset.former_names:
            former_names = list(filter(self.renames.is_former_name, former_names_of(dataset)))
            dataset = replace(dataset, former_names=former_names)
        dataset = self.shared.without_shared(dataset)
        renamed = (name for name in names_of(dataset) if key_of(name) in self.renames.histories)
        name = next(renamed, None)
        if name is None:
            return [dataset]
        if dataset.is_written:
            refs = self.renames.written(name, row)
        else:
            refs = [self.renames.read(name, row)]
        return [
            dataset if key_of(ref) == key_of(name) else replace(dataset, ref=ref, other_names=[])
            for ref in refs
        ]
