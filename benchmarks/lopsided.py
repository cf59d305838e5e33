"""Size M, and a column with 50,000 readers, behind which lie chains of 30 hops and a long cycle."""

import csv
import shutil
import sys
from itertools import count, pairwise
from pathlib import Path

READERS = 50_000
CHAINS = 2_000
HOPS = 30
CYCLE = 600
_WIDTH = 10  # of a table


def write(original: Path, copy: Path) -> None:
    shutil.copytree(original, copy)
    with (original / "resource.csv").open() as file:
        resource = list(csv.reader(file))[1][0]
    ids = count(10**8)
    nodes = list[tuple[object, ...]]()

    def node(parent: object, name: str, type_name: str) -> int:
        nodes.append((number := next(ids), parent, name, type_name, resource))
        return number

    def columns(name: str, how_many: int, width: int = _WIDTH) -> list[int]:
        tables = [node(schema, f"{name}_{n}", "Table") for n in range(how_many // width)]
        return [node(table, f"value_{n}", "Column") for table in tables for n in range(width)]

    schema = node("", "uneven", "Schema")
    hub = node(node(schema, "hub", "Table"), "lopsided", "Column")
    readers = columns("reader", READERS)
    edges = [(hub, reader) for reader in readers]
    stages = [readers[:CHAINS], *(columns(f"stage_{hop}", CHAINS) for hop in range(HOPS))]
    edges += [edge for pair in pairwise(stages) for edge in zip(*pair, strict=True)]
    ring = columns("ring", CYCLE, width=1)
    edges += pairwise([readers[-1], *ring, ring[0]])
    flows: list[tuple[object, ...]] = [(next(ids), *edge, "DIRECT", resource) for edge in edges]
    for name, rows in (("node", nodes), ("edge", flows)):
        with (copy / f"{name}.csv").open("a", newline="") as file:
            csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)


if __name__ == "__main__":
    write(Path(sys.argv[1]), Path(sys.argv[2]))
