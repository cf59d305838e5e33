"""Accepts gaps with a reason, and withdraws that.

An acceptance is a value of an internal property in the people's claim on the gap's process. So it
outlasts imports, and it counts for as long as the process has a gap with its key.
"""

from collections.abc import Sequence

from catalog import limits
from catalog.arrays import ints
from catalog.database.lock import write_lock
from catalog.errors import ForbiddenError, HeadwaterError, NotFoundError, quoted
from catalog.gaps import encode_acceptance
from catalog.models import Claim
from catalog.models.history import OPEN
from catalog.properties import PropertySet
from catalog.read.gaps.acceptances import acceptances_of
from catalog.read.gaps.answers import GapInfo, describe_gaps, gap_rows_of
from catalog.read.gaps.index import reasons_in
from catalog.read.reader import CatalogReader
from catalog.vocabulary import ACCEPTED_GAPS
from catalog.words import pluralise
from catalog.write.editor import Editor
from catalog.write.properties import commit_written, peoples_claim, properties_in

# Acceptances that came with an export are another source's. This value overrules them all.
_NONE_ACCEPTED = "none"


def may_accept_gaps(reader: CatalogReader) -> bool:
    """Whether the user is a steward or admin who sees all. A gap may concern anything."""
    return not reader.restricted and (reader.user is None or reader.user.may_curate)


def require_may_accept(reader: CatalogReader) -> None:
    if not may_accept_gaps(reader):
        raise ForbiddenError("Only stewards and admins who see the whole catalog may accept gaps.")


def accept_gaps(
    reader: CatalogReader, process: int, keys: Sequence[str] | None, reason: str, editor: Editor
) -> int | None:
    """Accept the gaps with these keys, or with None all open ones. Return the revision, if any."""
    require_may_accept(reader)
    reason = _checked_reason(reason)
    with write_lock(wait=editor.wait):
        reader = reader.latest()
        label = reader.describe_one(process).label
        gaps = {gap.key: gap for gap in describe_gaps(reader, gap_rows_of(reader, ints([process])))}
        if not gaps:
            raise NotFoundError(f"There is no gap in {label}.")
        if keys is None:
            keys = [key for key, gap in gaps.items() if gap.accepted_because is None]
        for key in keys:
            if key not in gaps:
                raise NotFoundError(
                    f"There is no gap {quoted(key)} in {label}. Its text may have changed."
                )
        old = _reasons_of(reader, process)
        new = old | dict.fromkeys(keys, reason)
        if new == old:
            return None
        which = _in_words([gaps[key] for key in set(keys)])
        return _commit(reader, process, new, editor, f"Accepted {which} in {label}: {reason}")


def withdraw_acceptances(
    reader: CatalogReader, process: int, keys: Sequence[str] | None, editor: Editor
) -> int | None:
    """Withdraw these acceptances, or with None all. They may have lapsed, or their process gone."""
    require_may_accept(reader)
    with write_lock(wait=editor.wait):
        reader = reader.latest().with_vanished()
        label = reader.describe_one(process).label
        old = _reasons_of(reader, process)
        withdrawn = set(old if keys is None else keys)
        if unknown := sorted(withdrawn - old.keys()):
            raise NotFoundError(f"No gap {quoted(unknown[0])} in {label} is accepted.")
        if not withdrawn:
            return None
        new = {key: reason for key, reason in old.items() if key not in withdrawn}
        summary = f"Withdrew the acceptance of {pluralise(len(withdrawn), 'gap')} in {label}"
        return _commit(reader, process, new, editor, summary)


def _checked_reason(given: str) -> str:
    reason = " ".join(given.split())
    if not reason:
        raise HeadwaterError("Give a reason why the gap does no harm.")
    if "\0" in reason or len(reason) > limits.REASON_LENGTH:
        raise HeadwaterError(
            f"A reason may have at most {limits.REASON_LENGTH:,} characters, and no NUL."
        )
    return reason


def _reasons_of(reader: CatalogReader, process: int) -> dict[str, str]:
    return {each.key: each.reason for each in acceptances_of(reader.snapshot, ints([process]))}


def _in_words(gaps: list[GapInfo]) -> str:
    if len(gaps) == 1 and gaps[0].line:
        return f"the gap at line {gaps[0].line}"
    return pluralise(len(gaps), "gap")


def _commit(
    reader: CatalogReader, process: int, reasons: dict[str, str], editor: Editor, summary: str
) -> int | None:
    claim = peoples_claim(process)
    values = [encode_acceptance(key, reason) for key, reason in reasons.items()]
    if not values and _is_accepted_by_others(process, claim):
        values = [_NONE_ACCEPTED]
    wanted = properties_in(claim) | {ACCEPTED_GAPS: values}
    return commit_written(reader.describe_one(process), claim, wanted, editor, summary)


def _is_accepted_by_others(process: int, peoples: Claim | None) -> bool:
    others = Claim.objects.filter(OPEN, entity=process, properties__isnull=False)
    texts = others.exclude(id=peoples.id if peoples else 0).values_list("properties__value")
    return any(reasons_in(PropertySet.from_text(text)) for (text,) in texts)
