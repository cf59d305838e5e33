"""Finding the origins of operations that were recorded stage by stage, with plain field names."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from pydantic import Field

from catalog.errors import quoted
from lineage.formats.documents import Document, MalformedError, NameText
from lineage.formats.runs.operations import Input, Operation

Origins = dict[str, str]  # for each field, the latest operation to output it


class Stage(Document):
    name: NameText
    parents: list[str] | None = None  # by default the stage before it, unless it only reads
    join: bool = False
    input_fields: list[NameText] = Field(default_factory=list)
    output_fields: list[NameText] = Field(default_factory=list)
    operations: list[Operation] = Field(default_factory=list)


class Resolution:
    def __init__(self) -> None:
        self.operations: dict[str, Operation] = {}
        self.warnings: list[str] = []
        self._after: dict[str, Origins] = {}
        self._reads: dict[tuple[str, str], Origins] = defaultdict(dict)  # by a read, and a field

    def add_stages(self, stages: list[Stage]) -> None:
        by_name, parents = {stage.name: stage for stage in stages}, dict[str, list[str]]()
        if len(by_name) < len(stages):
            raise MalformedError("Two stages have one name.")
        for before, stage in zip([None, *stages], stages, strict=False):
            is_source = any(operation.source for operation in stage.operations[:1])
            usual = [before.name] if before and not is_source else []
            parents[stage.name] = sorted(set(usual if stage.parents is None else stage.parents))
            if unknown := set(parents[stage.name]) - set(by_name):
                raise MalformedError(f"The parent {quoted(min(unknown))} is no stage.")
        try:
            order = list(TopologicalSorter(parents).static_order())
        except CycleError:
            raise MalformedError("The stages form a cycle.") from None
        for name in order:
            self._after[name] = self._add_stage(by_name[name], parents[name])

    def add(
        self,
        operations: list[Operation],
        origins: Origins,
        stage: str = "",
        joined: list[str] | None = None,
    ) -> Origins:
        prefix = f"{stage}." if stage else ""
        for given in operations:
            operation = given.model_copy(deep=True, update={"name": prefix + given.name})
            if operation.name in self.operations:
                raise MalformedError(f"Two operations are named {quoted(operation.name)}.")
            found = (
                self._input(taken, operation, origins, prefix, joined or [])
                for taken in given.inputs
            )
            operation.inputs = list(filter(None, found))
            for endpoint in filter(None, (operation.source, operation.destination)):
                endpoint.properties |= {"stageName": stage} if stage else {}
            for output in operation.outputs if operation.source else []:
                self._note_read(operation, output, origins.get(output, ""), prefix)
            self.operations[operation.name] = operation
            origins = origins | dict.fromkeys(operation.outputs, operation.name)
        return origins

    def _note_read(self, read: Operation, field: str, earlier: str, prefix: str) -> None:
        rivals = self._reads[earlier, field] if earlier.startswith(prefix) else {}
        marker = read.source.properties.get("marker", "") if read.source else ""
        self._reads[read.name, field] = rivals | {marker: read.name}

    def _add_stage(self, stage: Stage, parents: list[str]) -> Origins:
        origins = {
            field: origin for parent in parents for field, origin in self._after[parent].items()
        }
        if len(parents) > 1 and not stage.join:
            origins = {field: self._merge(parents, field) for field in origins}
        operations = stage.operations
        if not operations and stage.input_fields and stage.output_fields:
            inputs = [Input(name=name) for name in stage.input_fields]
            operations = [
                Operation(
                    name="Transform", type="TRANSFORM", inputs=inputs, outputs=stage.output_fields
                )
            ]
        return self.add(operations, origins, stage.name, parents if stage.join else [])

    def _merge(self, parents: list[str], field: str) -> str:
        name = f"{','.join(parents)}.merge.{field}"
        branches = filter(None, (self._after[parent].get(field) for parent in parents))
        inputs = [Input(origin=origin, name=field) for origin in dict.fromkeys(branches)]
        about = f"Merged stages: {','.join(parents)}"
        self.operations[name] = Operation(
            name=name, type="TRANSFORM", description=about, inputs=inputs, outputs=[field]
        )
        return name

    def _input(
        self, taken: Input, taker: Operation, origins: Origins, prefix: str, joined: list[str]
    ) -> Input | None:
        if taken.origin:
            is_own = prefix + taken.origin in self.operations
            return Input(origin=prefix * is_own + taken.origin, name=taken.name)
        for parent in joined:  # whole names are compared, so dots in them do no harm
            field = taken.name.removeprefix(f"{parent}.")
            if field != taken.name and field in self._after[parent]:
                return Input(origin=self._after[parent][field], name=field)
        if not (origin := origins.get(taken.name)):
            self.warnings.append(
                f"{quoted(taker.name)} takes {quoted(taken.name)}, which nothing before it outputs."
            )
            return None
        marker = taker.destination.properties.get("marker") if taker.destination else None
        return Input(
            origin=self._reads[origin, taken.name].get(marker, origin) if marker else origin,
            name=taken.name,
        )
