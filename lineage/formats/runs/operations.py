"""A list of field operations: its checks, and what follows from it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from catalog.errors import quoted
from lineage.formats.documents import Document, MalformedError, NameText
from lineage.formats.runs.events import Capitals
from lineage.formats.runs.observations import DatasetRef


class Endpoint(Document):
    namespace: str = ""
    name: NameText
    properties: dict[str, str] = Field(default_factory=dict)

    @property
    def spot(self) -> DatasetRef:
        return DatasetRef(self.namespace, self.name)


class Input(Document):
    origin: str = ""
    name: NameText


def or_its_name(given: object) -> object:
    return {"name": given} if isinstance(given, str) else given


class Operation(Document):
    name: NameText
    type: Annotated[Literal["READ", "TRANSFORM", "WRITE"], Capitals]
    description: str = ""
    source: Annotated[Endpoint, BeforeValidator(or_its_name)] | None = None
    destination: Annotated[Endpoint, BeforeValidator(or_its_name)] | None = None
    inputs: list[Annotated[Input, BeforeValidator(or_its_name)]] = Field(default_factory=list)
    outputs: list[NameText] = Field(default_factory=list)


@dataclass(frozen=True)
class Operations:
    by_name: dict[str, Operation]  # each before those that consume it

    @classmethod
    def checked(cls, operations: list[Operation]) -> "Operations":
        if fault := _fault_in(operations):
            raise MalformedError(fault)
        by_name = {
            operation.name: operation for operation in sorted(operations, key=lambda o: o.name)
        }
        origins = {name: [taken.origin for taken in o.inputs] for name, o in by_name.items()}
        try:
            return cls({name: by_name[name] for name in TopologicalSorter(origins).static_order()})
        except CycleError as error:
            cycle = " to ".join(map(quoted, error.args[1][:10]))
            raise MalformedError(f"The operations form a cycle: {cycle}.") from None

    @classmethod
    def from_json(cls, stored: list[dict[str, Any]]) -> "Operations":
        return cls({each["name"]: Operation.model_validate(each) for each in stored})

    def as_json(self) -> list[dict[str, Any]]:
        return [operation.model_dump(exclude_defaults=True) for operation in self.by_name.values()]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.as_json(), sort_keys=True).encode()).hexdigest()

    @cached_property
    def read(self) -> list[DatasetRef]:
        return [
            o.source.spot.at(name) for o in self.by_name.values() if o.source for name in o.outputs
        ]

    @cached_property
    def written(self) -> dict[DatasetRef, frozenset[DatasetRef]]:
        """Each written field with its sources. A generated one has none."""
        found: dict[DatasetRef, frozenset[DatasetRef]] = {}
        for operation in self.by_name.values():
            for taken in operation.inputs:
                if operation.destination:
                    field = operation.destination.spot.at(taken.name)
                    found[field] = self._sources([taken]).union(found.get(field, ()))
        return found

    @cached_property
    def dropped(self) -> frozenset[DatasetRef]:
        ends = (o for o in self.by_name.values() if o.type == "TRANSFORM" and not o.outputs)
        return self._sources(taken for operation in ends for taken in operation.inputs)

    def producing(self, fields: set[DatasetRef]) -> list[Operation]:
        """The writes of these fields, and all that they descend from."""
        wanted: set[str] = set()
        for operation in reversed(self.by_name.values()):
            target, inputs = operation.destination, operation.inputs
            if target:
                inputs = [taken for taken in inputs if target.spot.at(taken.name) in fields]
            if inputs and (target or operation.name in wanted):
                wanted |= {operation.name, *(taken.origin for taken in inputs)}
        return [operation for name, operation in self.by_name.items() if name in wanted]

    def consuming(self, fields: set[DatasetRef]) -> list[Operation]:
        """The reads of these fields, and all that descends from them."""
        found, carrying = [], set[tuple[str, str]]()
        for name, operation in self.by_name.items():
            source, outputs = operation.source, operation.outputs
            if source:
                outputs = [output for output in outputs if source.spot.at(output) in fields]
            if outputs if source else any((t.origin, t.name) in carrying for t in operation.inputs):
                found.append(operation)
                carrying |= {(name, output) for output in outputs}
        return found

    @cached_property
    def _behind_transforms(self) -> dict[str, frozenset[DatasetRef]]:
        behind: dict[str, frozenset[DatasetRef]] = {}
        for name, operation in self.by_name.items():
            behind[name] = self._sources(operation.inputs, behind)
        return behind

    def _sources(
        self, inputs: Iterable[Input], behind: dict[str, frozenset[DatasetRef]] | None = None
    ) -> frozenset[DatasetRef]:
        behind = self._behind_transforms if behind is None else behind
        pairs = [(self.by_name[taken.origin], taken.name) for taken in inputs]
        straight = frozenset(origin.source.spot.at(name) for origin, name in pairs if origin.source)
        return straight.union(*map(behind.__getitem__, {origin.name for origin, _ in pairs}))


def _fault_in(operations: list[Operation]) -> str | None:
    outputs = {operation.name: set(operation.outputs) for operation in operations}
    if len(outputs) < len(operations):
        ((name, _),) = Counter(operation.name for operation in operations).most_common(1)
        return f"Two operations are named {quoted(name)}."
    for kind in ("READ", "WRITE"):
        if not any(operation.type == kind for operation in operations):
            return f"The operations have no {kind}."
    for operation in operations:
        name = f"The {operation.type} {quoted(operation.name)}"
        for part, kind in (("source", "READ"), ("destination", "WRITE")):
            if bool(getattr(operation, part)) != (operation.type == kind):
                return f"{name} {'has no' if operation.type == kind else 'cannot have a'} {part}."
        if operation.inputs if operation.source else operation.destination and operation.outputs:
            return f"{name} cannot have {'inputs' if operation.source else 'outputs'}."
        for taken in operation.inputs:
            if taken.origin not in outputs:
                return f"{name} names the origin {quoted(taken.origin)}, which is no operation."
            if taken.name not in outputs[taken.origin]:
                field, origin = quoted(taken.name), quoted(taken.origin)
                return f"{name} takes {field} from {origin}, which does not output it."
    return None
