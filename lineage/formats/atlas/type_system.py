"""What Atlas's type definitions say of an entity's attributes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from catalog.vocabulary import Role
from catalog.words import words_in
from lineage.formats.atlas.documents import AttributeDef, Definition, EndDef

INPUTS, OUTPUTS = "dataset_process_inputs", "process_dataset_outputs"
PRIMITIVES = {
    "string",
    "boolean",
    "byte",
    "short",
    "int",
    "long",
    "float",
    "double",
    "biginteger",
    "bigdecimal",
    "date",
}
_BUILT_IN = (  # the ends, each as a type and an attribute; which of them holds the other; tags
    (INPUTS, "Process inputs", "DataSet inputToProcesses", 0, "TWO_TO_ONE"),
    (OUTPUTS, "Process outputs", "DataSet outputFromProcesses", 0, "ONE_TO_TWO"),
    ("hive_table_db", "hive_table db", "hive_db tables", 2, "NONE"),
    ("hive_table_columns", "hive_table columns", "hive_column table", 1, "NONE"),
    ("hive_table_partitionkeys", "hive_table partitionKeys", "hive_column table", 1, "NONE"),
    (
        "hive_process_column_lineage",
        "hive_column_lineage query",
        "hive_process columnLineages",
        2,
        "NONE",
    ),
)
_ROLE_WORDS = {
    "column": Role.FIELD,
    "field": Role.FIELD,
    "db": Role.CONTAINER,
    "database": Role.CONTAINER,
    "schema": Role.CONTAINER,
}


class Tie(Enum):
    """What the entities in an attribute are to the one that has it."""

    PARENT = auto()
    CHILD = auto()
    INPUT = auto()
    OUTPUT = auto()
    READER = auto()
    WRITER = auto()
    UPSTREAM = auto()
    DOWNSTREAM = auto()
    OTHER = auto()


_LINEAGE = {
    "inputs": Tie.INPUT,
    "outputs": Tie.OUTPUT,
    "inputToProcesses": Tie.READER,
    "outputFromProcesses": Tie.WRITER,
}
# Older models have no relationships, only attributes of these names.
_USUAL_TIES = dict.fromkeys(("db", "table", "query"), Tie.PARENT) | dict.fromkeys(
    ("columns", "partitionKeys", "sd", "tables"), Tie.CHILD
)


@dataclass(frozen=True)
class Slot:
    """An attribute that holds entities."""

    tie: Tie
    type: str
    is_many: bool
    relationship: str = ""


@cache
def built_in_relationships() -> list[Definition]:
    def end(text: str, number: int, holder: int) -> EndDef:
        type_name, name = text.split()
        cardinality = "SET" if holder in (0, number) else "SINGLE"
        return EndDef(
            type=type_name, name=name, cardinality=cardinality, is_container=holder == number
        )

    return [
        Definition(
            name=name,
            category="RELATIONSHIP",
            propagate_tags=tags,
            relationship_category="COMPOSITION" if holder else "AGGREGATION",
            end_def1=end(one, 1, holder),
            end_def2=end(two, 2, holder),
        )
        for name, one, two, holder, tags in _BUILT_IN
    ]


class TypeSystem:
    def __init__(self, definitions: Iterable[Definition]) -> None:
        self.by_name = {each.name: each for each in (*built_in_relationships(), *definitions)}
        self._slots: dict[str, dict[str, Slot]] = {}

    def category(self, name: str) -> str:
        return self.by_name[name].category if name in self.by_name else ""

    def ancestors(self, name: str) -> list[str]:
        found = [name]
        for each in found:
            above = self.by_name[each].super_types if each in self.by_name else []
            found += [supertype for supertype in above if supertype not in found]
        return found

    def attributes(self, name: str) -> dict[str, AttributeDef]:
        owners = filter(None, map(self.by_name.get, reversed(self.ancestors(name))))
        return {attribute.name: attribute for owner in owners for attribute in owner.attribute_defs}

    def holds_entities(self, attribute: AttributeDef) -> bool:
        return self.category(attribute.item_type) == "ENTITY"

    def slots(self, name: str) -> dict[str, Slot]:
        if name not in self._slots:
            above = self.ancestors(name)
            held = filter(self.holds_entities, self.attributes(name).values())
            found = {
                a.name: Slot(_tie_of(a), a.item_type, a.type_name != a.item_type) for a in held
            }
            for relationship in self.by_name.values():
                found |= {
                    end.name: slot for end, slot in _ends_of(relationship) if end.type in above
                }
            self._slots[name] = found
        return self._slots[name]

    def role(self, name: str) -> Role:
        above = self.ancestors(name)
        if "Process" in above:
            return Role.PROCESS
        words = (word for each in above for word in reversed(words_in(each)))
        telling = next((w for w in words if w in (*_ROLE_WORDS, "table", "view")), "")
        if telling or "DataSet" not in above:
            return _ROLE_WORDS.get(telling, Role.DATASET if telling else Role.CONTAINER)
        holders = [
            words_in(slot.type) for slot in self.slots(name).values() if slot.tie == Tie.PARENT
        ]
        return Role.FIELD if any("table" in words for words in holders) else Role.DATASET


def _tie_of(attribute: AttributeDef) -> Tie:
    constraints = {"ownedRef": Tie.CHILD, "inverseRef": Tie.PARENT}
    told = (constraints.get(str(constraint.get("type"))) for constraint in attribute.constraints)
    return _LINEAGE.get(attribute.name) or next(
        filter(None, told), _USUAL_TIES.get(attribute.name, Tie.OTHER)
    )


def _ends_of(relationship: Definition) -> list[tuple[EndDef, Slot]]:
    one, two = relationship.end_def1, relationship.end_def2
    if not (one and two):
        return []
    flows = {
        "ONE_TO_TWO": [Tie.DOWNSTREAM, Tie.UPSTREAM],
        "TWO_TO_ONE": [Tie.UPSTREAM, Tie.DOWNSTREAM],
    }
    ties = flows.get(relationship.propagate_tags or "", [Tie.OTHER, Tie.OTHER])
    if relationship.name in (INPUTS, OUTPUTS):
        ties = [_LINEAGE.get(end.name, Tie.OTHER) for end in (one, two)]
    elif one.is_container and two.cardinality == "SINGLE":
        ties = [Tie.CHILD, Tie.PARENT]
    elif two.is_container and one.cardinality == "SINGLE":
        ties = [Tie.PARENT, Tie.CHILD]
    return [
        (own, Slot(tie, other.type, own.cardinality != "SINGLE", relationship.name))
        for own, other, tie in ((one, two, ties[0]), (two, one, ties[1]))
    ]
