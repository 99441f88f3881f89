"""Turns a file into text."""

import re
import threading
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from thinkact.core.extras import require
from thinkact.tools.encoding import encoding_of

_MB = 1_000_000
_MAX_FILE = 200 * _MB
_MAX_TEXT = 20 * _MB
_MAX_WORD_XML = 50 * _MB
_MAX_PDF_PAGES = 10_000
_TOO_MUCH_TEXT = f"it has over {_MAX_TEXT // _MB} MB of text"
_WORD_PART = re.compile(r"word/(document|endnotes|footer|footnotes|header)\d*\.xml")
_WORD_MARKS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_WORD_UNSEEN = "Fallback", "moveFrom", "pPr"  # second copies of text, and tab stops
_PDFIUM = threading.Lock()  # it must not run in two threads, even on different files


class Text(NamedTuple):
    pages: list[str]
    """One, unless the format has pages of its own."""
    problem: str = ""


class _Unreadable(Exception):
    """Says why, in words for the model."""


def require_packages() -> None:
    for name in "html_text", "lxml.etree", "pypdfium2":
        _package(name)


def extract(path: Path) -> Text:
    try:
        if path.stat().st_size > _MAX_FILE:
            raise _Unreadable(f"it is over {_MAX_FILE // _MB} MB")
        return READERS[path.suffix.lower()](path)
    except _Unreadable as error:
        return Text([], str(error))
    except OSError as error:
        return Text([], error.strerror or "it is damaged")
    except Exception:  # each parser has many ways to fail, and one file must not stop the rest
        return Text([], "it is damaged or encrypted")


def _package(name: str) -> Any:
    return require(name, "documents")


def _plain(path: Path) -> Text:
    if path.stat().st_size > _MAX_TEXT:
        raise _Unreadable(_TOO_MUCH_TEXT)
    data = path.read_bytes()
    if not (encoding := encoding_of(data)):
        raise _Unreadable("it is not text")
    return Text([data.decode(encoding, "replace")])


def _html(path: Path) -> Text:
    parser = _package("lxml.html").HTMLParser(encoding="utf-8")
    root = _package("lxml.etree").fromstring(_plain(path).pages[0].encode() or b" ", parser)
    cut_short = parser.error_log.filter_from_fatals()
    problem = "its end is too deeply nested or too large" if cut_short else ""
    return Text([_package("html_text").extract_text(root)], problem)


def _docx(path: Path) -> Text:
    etree = _package("lxml.etree")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    with zipfile.ZipFile(path) as archive:
        parts = list(map(archive.getinfo, sorted(filter(_WORD_PART.fullmatch, archive.namelist()))))
        if sum(part.file_size for part in parts) > _MAX_WORD_XML:
            raise _Unreadable(f"it unpacks to over {_MAX_WORD_XML // _MB} MB")
        texts = []
        for part in parts:
            with archive.open(part) as xml:  # read as a stream, which stops at the stated size
                texts.append(_word_text(etree.parse(xml, parser).getroot()))
    if not (text := "\n".join(texts).strip()):
        raise _Unreadable("it has no text")
    return Text([text])


def _word_text(node: Any) -> str:
    """Each paragraph is a line, and so is each row of a table."""
    tag = str(node.tag).rpartition("}")[2]
    if tag == "t":
        return node.text or ""
    if tag in _WORD_UNSEEN:
        return ""
    inner = list(map(_word_text, node))
    if tag == "tr":
        return " | ".join(" ".join(cell.split()) for cell in inner if cell) + "\n"
    return "".join(inner) + ("\n" if tag == "p" else _WORD_MARKS.get(tag, ""))


def _pdf(path: Path) -> Text:
    pdfium = _package("pypdfium2")
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            locked = error.err_code == pdfium.raw.FPDF_ERR_PASSWORD
            raise _Unreadable("it is encrypted" if locked else "it is damaged") from error
        with closing(document):
            return _pdf_pages(document, pdfium.raw.FPDF_PAGEOBJ_IMAGE)


def _pdf_pages(document: Any, image_type: int) -> Text:
    if len(document) > _MAX_PDF_PAGES:
        raise _Unreadable(f"it has over {_MAX_PDF_PAGES:,} pages")
    pages: list[str] = []
    scanned = length = 0
    for page in document:
        with closing(page):
            # PDFium puts this mark where a word was hyphenated at the end of a line.
            text = page.get_textpage().get_text_range().replace("\ufffe", "")
            scanned += not text.strip() and any(page.get_objects([image_type]))
        pages.append(text)
        if (length := length + len(text)) > _MAX_TEXT:
            raise _Unreadable(_TOO_MUCH_TEXT)
    if not any(map(str.strip, pages)):
        raise _Unreadable("it has no text, and may be a scan")
    return Text(pages, f"it is scanned on {scanned} of {len(pages)} pages" if scanned else "")


READERS: dict[str, Callable[[Path], Text]] = {
    **dict.fromkeys([".txt", ".text", ".md", ".markdown", ".mdx", ".rst"], _plain),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _html),
    ".pdf": _pdf,
    ".docx": _docx,
}
