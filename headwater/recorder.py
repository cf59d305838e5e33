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
    def __init__(self) -> None:
        self._operations: list[dict[str, Any]] = []

    def read(
        self, name: str, source: Dataset, outputs: Iterable[str], description: str = ""
    ) -> None:
        self._add(name, "READ", description, source=_endpoint(source), outputs=_listed(outputs))

    def transform(
        self, name: str, inputs: Iterable[Field], outputs: Iterable[str], description: str = ""
    ) -> None:
        """With no outputs it drops its inputs, and with no inputs it generates its outputs."""
        self._add(name, "TRANSFORM", description, inputs=_inputs(inputs), outputs=_listed(outputs))

    def write(
        self, name: str, destination: Dataset, inputs: Iterable[Field], description: str = ""
    ) -> None:
        self._add(
            name, "WRITE", description, destination=_endpoint(destination), inputs=_inputs(inputs)
        )

    def _add(self, name: str, kind: str, description: str, **sides: object) -> None:
        self._operations.append({"name": name, "type": kind, "description": description, **sides})


class Recorder(Stage):
    """One run. Record its operations on it, or on its stages."""

    def __init__(self, program: str, namespace: str = "default", run: str | None = None) -> None:
        super().__init__()
        self._run = {"program": program, "namespace": namespace, "run": run or str(uuid.uuid4())}
        self._time, self._stages = int(time.time()), list[dict[str, Any]]()

    def stage(
        self, name: str, parents: Iterable[str] | None = None, *, join: bool = False
    ) -> Stage:
        """By default its parent is the stage before it. A join names its inputs `parent.field`."""
        stage, above = Stage(), None if parents is None else _listed(parents)
        self._stages.append(
            {"name": name, "parents": above, "join": join, "operations": stage._operations}
        )
        return stage

    def as_json(self) -> dict[str, Any]:
        return self._run | {
            "time": self._time,
            "operations": self._operations,
            "stages": self._stages,
        }

    def save(self, path: str | Path) -> None:
        """Adds a line to a file that `headwater import` reads."""
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(json.dumps(self.as_json()) + "\n")

    def send(self, server: str, token: str | None = None) -> list[str]:
        """The token is HEADWATER_TOKEN by default. Gives the server's warnings."""
        return list(post(server, "field-operations", self.as_json(), token)["warnings"])


def _listed(items: Iterable[Any]) -> list[Any]:
    return [items] if isinstance(items, str) else list(items)


def _endpoint(dataset: Dataset) -> object:
    return dataset if isinstance(dataset, str) else {"namespace": dataset[0], "name": dataset[1]}


def _inputs(fields: Iterable[Field]) -> list[object]:
    return [f if isinstance(f, str) else {"origin": f[0], "name": f[1]} for f in _listed(fields)]
