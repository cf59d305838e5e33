"""Text in whatever encoding it was saved, as UTF-8."""

import codecs

from catalog.errors import unreadable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_END_OF_FILE_MARK = b"\x1a"


def encoding_of(data: bytes, *, whole: bool = True) -> str:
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
        # Mostly UTF-8 means a damaged file. Reading it as Windows-1252 would garble every name.
        text = data.decode(errors="replace")
        damaged = text.count("\ufffd")
        sound = len(text) - len(text.encode("ascii", errors="ignore")) - damaged
        return "utf-8" if sound > damaged else "cp1252"
    return "utf-8"


def sample_text(head: bytes) -> str:
    return head.decode(encoding_of(head, whole=False), errors="replace")


def as_utf8(data: bytes, file_name: str) -> bytes:
    if not data.isascii() or b"\0" in data[:400]:
        encoding = encoding_of(data)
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
