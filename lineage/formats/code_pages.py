"""Telling which Windows code page a file was saved in."""

import re

WESTERN = "cp1252"

PAGES = {
    WESTERN: "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}

_WORD = re.compile(rb"[A-Za-z]*[\x80-\xff][@-z\x80-\xff]*")
_SAMPLE_BYTES = 4 * 2**20
# The letters of each language that is written in Windows-1252.
_WESTERN_ALPHABETS = (
    "äöüß",
    "àâæçéèêëîïôœùûüÿ",
    "áéíóúüñ",
    "àèéìòù",
    "áàâãçéêíóôõú",
    "åäöæøé",
    "áðéíóúýþæö",
    "àçèéíïòóúü",
)
_WESTERN_SIGNS = set("€£°§–—‘’“”«»…µ©®™²×\xa0")  # noqa: RUF001


def code_page_of(data: bytes) -> str:
    """Only words that are not ASCII are evidence. A few of them mislead a statistical guess."""
    import chardet

    start = next(re.finditer(rb"[\x80-\xff]", data)).start()
    words = list(dict.fromkeys(_WORD.findall(data, max(0, start - 100), start + _SAMPLE_BYTES)))
    if sum(map(_looks_western, words)) >= 0.9 * len(words):
        return WESTERN
    guess = chardet.detect(b" ".join(words[:2_000]), include_encodings=list(PAGES))
    return guess["encoding"] or WESTERN


def _looks_western(word: bytes) -> bool:
    text = word.decode(WESTERN, errors="replace").lower()
    letters = {c for c in text if not c.isascii()} - _WESTERN_SIGNS
    has_run = re.search(r"[^\x00-\x7f]{4}", text)
    return not has_run and any(letters <= set(alphabet) for alphabet in _WESTERN_ALPHABETS)
