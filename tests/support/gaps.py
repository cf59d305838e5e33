"""Gaps written by hand, for estates that no reader made."""

from catalog.gaps import Cause, Gap, gap_key
from catalog.read.reader import CatalogReader
from catalog.vocabulary import GAPS
from catalog.write.gaps import accept_gaps, withdraw_acceptances
from tests.support.estate import EDITOR


def gap(tables="", columns="", *, code="", cause=Cause.NOT_UNDERSTOOD, line=1, **more):
    """`tables` and `columns` are names with spaces between them."""
    code = code or f"USE {columns} OF {tables}"
    return Gap(
        cause=cause,
        reason=f"Cannot follow {code}.",
        file="load.sql",
        line=line,
        code=code,
        key=gap_key(cause, code),
        tables=tuple(tuple(name.split(".")) for name in tables.split()),
        columns=tuple(columns.split()),
        **more,
    )


def with_gaps(*gaps):
    """The `properties` of an estate whose script `job` has these gaps."""
    return {"job": {GAPS: [each.encode() for each in gaps]}}


def accept(catalog, process="job", keys=None, reason="It only logs"):
    return accept_gaps(CatalogReader.unrestricted(), catalog.id(process), keys, reason, EDITOR)


def withdraw(process="job"):
    reader = CatalogReader.unrestricted()
    return withdraw_acceptances(reader, reader.resolve(process, or_vanished=True), None, EDITOR)


def open_and_accepted(at=None):
    gaps = CatalogReader.unrestricted(at).all_gaps()
    return gaps.total, gaps.accepted
