"""Decides where the work on each part of a script goes, when a plan changes that script."""

from django.db.models import Max

from catalog.arrays import Ints, ints
from catalog.database.bulk import among
from catalog.models import Claim, Source, Text
from catalog.snapshot.rows import EntityRows
from catalog.write.parts.versions import ScriptVersions
from catalog.write.texts import TextNumbering


class Destinations:
    """Finds the entity that takes the work on each part.

    Work whose part has no successor stays where it is, and is matched again at each later change.
    But if its name now means another part, it is set aside under a name that no source claims.
    """

    def __init__(
        self, versions: ScriptVersions, texts: TextNumbering, parts: Ints, hand_made: Ints
    ) -> None:
        self.left: list[int] = []  # the parts whose work loses its place with this change
        self._versions = versions
        self._texts = texts
        self._hand_made = set(hand_made.tolist())
        self._last_seen = _last_seen(versions, parts)
        self._added: list[tuple[int, int, int, int]] = []
        self._taken: set[int] = set()
        self._found: dict[int, int] = {}
        members = versions.members
        identities = zip(members.parent.tolist(), members.name.tolist(), strict=True)
        self._children: dict[tuple[int, int], int] = dict(
            zip(identities, members.id.tolist(), strict=True)
        )

    @property
    def new_entities(self) -> EntityRows:
        return EntityRows(*ints(self._added).reshape(-1, 4).T.copy())

    def of(self, part: int, script: int) -> int:
        """Ask for the living parts first, since they have the better right to a successor."""
        if part not in self._found:
            self._found[part] = self._find(part, script)
        return self._found[part]

    def _find(self, part: int, script: int) -> int:
        versions = self._versions
        if part in self._hand_made and part not in self._last_seen:
            parent = self._parent(part)
            new_parent = parent if parent == script else self.of(parent, script)
            if new_parent == parent:
                return part
            child = self._child(new_parent, self._name(part))
            if child not in versions.planned:
                return child

        revision = self._last_seen.get(part)
        matches = versions.matches(script, revision) if revision else {}
        if part in matches and matches[part] not in self._taken:
            self._taken.add(matches[part])
            return matches[part]
        is_reused = part in versions.planned
        if is_reused or (part in versions.now and script in versions.planned):
            self.left.append(part)
        if not is_reused:
            return part
        return self._set_aside(part, {script, *matches}, revision or versions.revision)

    def _set_aside(self, part: int, matched: set[int], revision: int) -> int:
        """Repeat the part's path, from its first step without a successor, under a new name."""
        parent = self._parent(part)
        if parent in matched:
            return self._child(parent, f"{self._name(part)} (until revision {revision})")
        return self._child(self._set_aside(parent, matched, revision), self._name(part))

    def _parent(self, entity: int) -> int:
        return int(self._versions.entities.parent[entity])

    def _name(self, entity: int) -> str:
        return self._versions.names[int(self._versions.entities.name[entity])]

    def _child(self, parent: int, name: str) -> int:
        """The child of that name, which is added if there never was one."""
        name_id = int(self._texts.ids(Text.Kind.NAME, [name])[0])
        if (parent, name_id) not in self._children:
            entity = len(self._versions.entities) + len(self._added)
            self._added.append((entity, parent, name_id, 0))
            self._children[parent, name_id] = entity
        return self._children[parent, name_id]


def _last_seen(versions: ScriptVersions, parts: Ints) -> dict[int, int]:
    """The last revision at which a scan had each of these parts, if one ever did."""
    gone = ints([part for part in parts.tolist() if part not in versions.now])
    claims = Claim.objects.filter(entity__in=among(gone), type__isnull=False, until__isnull=False)
    scanned = claims.exclude(source__name=Source.PEOPLE)
    ends = scanned.values_list("entity").annotate(last=Max("until"))
    return {part: until - 1 for part, until in ends} | dict.fromkeys(
        versions.now, versions.revision
    )
