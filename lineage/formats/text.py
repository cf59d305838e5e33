"""Text in whatever encoding it was saved, as UTF-8."""

import codecs
import re

from catalog.errors import HeadwaterError, quoted, unreadable
from lineage.formats.base import ReadContext
from lineage.formats.code_pages import WESTERN, code_page_of
from lineage.formats.files import InputFile

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_END_OF_FILE_MARK = b"\x1a"


def check_encoding(name: str | None) -> None:
    try:
        b"a".decode(name or "utf-8", errors="ignore")
    except (LookupError, ValueError):
        raise HeadwaterError(
            f"There is no encoding {quoted(name or '')}. Try one like cp1250."
        ) from None


def unicode_encoding_of(data: bytes, *, whole: bool = True) -> str | None:
    """None if it is in some code page."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:400]
    if sample[1::2].count(0) > len(sample) // 4:
        return "utf-16-le"
    if sample[::2].count(0) > len(sample) // 4:
        return "utf-16-be"
    if data.isascii():
        return "utf-8"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=whole)
    except UnicodeDecodeError:
        # Mostly UTF-8 means a damaged file. Reading it in a code page would garble every name.
        text = data.decode(errors="replace")
        damaged = text.count("\ufffd")
        sound = len(text) - len(text.encode("ascii", errors="ignore")) - damaged
        return "utf-8" if sound > damaged else None
    return "utf-8"


def sample_text(head: bytes) -> str:
    return head.decode(unicode_encoding_of(head, whole=False) or WESTERN, errors="replace")


def as_utf8(file: InputFile, reading: ReadContext) -> bytes:
    data, file_name = file.read(), file.name
    if not data.isascii() or b"\0" in data[:400]:
        encoding = (
            unicode_encoding_of(data) or reading.encoding or _guessed(data, file_name, reading)
        )
        try:
            data = data.decode(encoding).lstrip("\ufeff").encode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            message = f"These bytes are not {encoding} text. Save the file as UTF-8."
            raise unreadable(file_name, message, line) from None
    if (place := data.find(b"\0")) != -1:
        line = data.count(b"\n", 0, place) + 1
        raise unreadable(file_name, "It holds a NUL character, so it is not text.", line)
    return data.removesuffix(_END_OF_FILE_MARK)


def _guessed(data: bytes, file_name: str, reading: ReadContext) -> str:
    page = codecs.lookup(code_page_of(data)).name
    start = next(re.finditer(rb"[\x80-\xff]", data)).start()
    near = data[max(0, start - 40) : start + 40].decode(page, errors="replace")
    example = next((word for word in re.split(r'[,;\t\r\n"]', near) if not word.isascii()), "")
    reading.warnings.append(
        f"{file_name} is not Unicode. It was read as {page}, which gives {quoted(example)}. "
        "If that is wrong, name the encoding."
    )
    return page
