"""The faults that a request to CDAP's routes can have. Each is answered with status 400."""

from catalog.errors import HeadwaterError


class BadDirectionError(HeadwaterError):
    def __init__(self) -> None:
        super().__init__("The direction must be incoming, outgoing or both.")


class BadLevelsError(HeadwaterError):
    def __init__(self) -> None:
        super().__init__("The levels must be a number, and at least 1.")


class BadGroupingError(HeadwaterError):
    def __init__(self) -> None:
        super().__init__("You may collapse access, run and component, and roll up workflow.")
