"""Record what a program does with its fields. It needs only the standard library.

run = Recorder("tidy passengers", namespace="airline")
run.read("Read", "passengerList", ["id", "firstName", "lastName"])
run.transform("Concat", ["firstName", "lastName"], ["fullName"])
run.write("Write", "passenger", ["id", "fullName"])
run.send("https://headwater.example.com")
"""

import json
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from headwater.client import post

__all__ = ["Recorder", "Stage"]

Dataset = str | tuple[str, str]  # a name in the program's namespace, or (namespace, name)
Field = str | tuple[str, str]  # a name, from the latest operation to output it, or (origin, name)


class Stage:
    """Collects the operations of one stage of a program, in the order that they are called."""

    def __init__(self) -> None:
        self._operations: list[dict[str, Any]] = []

    def read(
        self, name: str, source: Dataset, outputs: Iterable[str], description: str = ""
    ) -> None:
        """Record that these fields are read from a dataset."""
        self._add(name, "READ", description, source=_endpoint(source), outputs=_as_list(outputs))

    def transform(
        self, name: str, inputs: Iterable[Field], outputs: Iterable[str], description: str = ""
    ) -> None:
        """Record a change. With no outputs it drops its inputs; with no inputs it generates."""
        self._add(name, "TRANSFORM", description, inputs=_inputs(inputs), outputs=_as_list(outputs))

    def write(
        self, name: str, destination: Dataset, inputs: Iterable[Field], description: str = ""
    ) -> None:
        """Record that these fields are written to a dataset."""
        self._add(
            name, "WRITE", description, destination=_endpoint(destination), inputs=_inputs(inputs)
        )

    def _add(self, name: str, kind: str, description: str, **details: object) -> None:
        self._operations.append({"name": name, "type": kind, "description": description, **details})


class Recorder(Stage):
    """One run. Record its operations on it, or on its stages."""

    def __init__(self, program: str, namespace: str = "default", run: str | None = None) -> None:
        super().__init__()
        self._run = {"program": program, "namespace": namespace, "run": run or str(uuid.uuid4())}
        self._time = int(time.time())
        self._stages: list[dict[str, Any]] = []

    def stage(
        self, name: str, parents: Iterable[str] | None = None, *, join: bool = False
    ) -> Stage:
        """Add a stage, by default after the one before. A join names inputs as `parent.field`."""
        stage = Stage()
        parent_names = None if parents is None else _as_list(parents)
        self._stages.append(
            {"name": name, "parents": parent_names, "join": join, "operations": stage._operations}
        )
        return stage

    def as_json(self) -> dict[str, Any]:
        """The recording, in the form that is saved and sent."""
        return self._run | {
            "time": self._time,
            "operations": self._operations,
            "stages": self._stages,
        }

    def save(self, path: str | Path) -> None:
        """Add the recording as a line to a file that `headwater import` reads."""
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(json.dumps(self.as_json()) + "\n")

    def send(self, server: str, token: str | None = None) -> list[str]:
        """Send the recording and return its warnings. The token defaults to HEADWATER_TOKEN."""
        return list(post(server, "field-operations", self.as_json(), token)["warnings"])


def _as_list(items: Iterable[Any]) -> list[Any]:
    """The items as a list. A string is one item, and not its letters."""
    return [items] if isinstance(items, str) else list(items)


def _endpoint(dataset: Dataset) -> object:
    if isinstance(dataset, str):
        return dataset
    return {"namespace": dataset[0], "name": dataset[1]}


def _inputs(fields: Iterable[Field]) -> list[object]:
    return [
        field if isinstance(field, str) else {"origin": field[0], "name": field[1]}
        for field in _as_list(fields)
    ]
