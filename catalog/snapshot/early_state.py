"""Builds the state of a big load on another core, while its rows are still being written."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import UUID

from django.db import transaction

from catalog.database.router import catalog_alias
from catalog.mappings import require_no_damage_since
from catalog.models import Entity, EntityType, Revision
from catalog.snapshot.delta import Delta
from catalog.snapshot.loader import load_snapshot, type_tables
from catalog.snapshot.precedence import claim_precedence
from catalog.snapshot.state import state_after
from catalog.snapshot.state_cache import StateKey, states
from catalog.threads import on_spare_core

LEAST_NEW_ENTITIES = 50_000


def is_worth_building_early(new_entities: int) -> bool:
    """Whether writing takes longer than building, as when a load at least doubles the catalog.

    Otherwise readers would see the revision before its state is ready, and build it a second time.
    """
    return new_entities >= LEAST_NEW_ENTITIES and new_entities >= Entity.next_id()


@contextmanager
def state_built_early(
    revision_key: UUID, delta: Delta, new_types: Sequence[EntityType]
) -> Iterator[None]:
    """Enter under the write lock, before the revision is written. Leave once the transaction ends.

    The file gets its name only at the commit: a job whose transaction is lost runs again under the
    same key, and may then find another catalog. If building fails, it is left to the first reader.
    """
    base = load_snapshot()
    rows = base.state.rows
    role_of_type, _ = type_tables(new_types)
    precedence = claim_precedence()
    key = str(StateKey.of(Revision.next_id(), revision_key, role_of_type))

    def write_file(draft: Path) -> bool:
        state = state_after(rows, delta, role_of_type, precedence)
        is_written = states.files.write(draft, key, state)
        require_no_damage_since(base.damage_count)
        return is_written

    with states.files.draft() as draft, on_spare_core(partial(write_file, draft)) as writing:

        def publish() -> None:
            if not writing.exception() and writing.result():
                states.files.publish(draft, key)
                states.files.tidy()

        transaction.on_commit(publish, using=catalog_alias())
        yield
