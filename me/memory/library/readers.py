"""Turns one document into JSON lines: its title and unit, then its pages.

It runs as a process of its own, since a damaged PDF can crash or stall its reader.
"""

import posixpath
import re
import sys
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from me.errors import Problem
from me.store.files import encode_json

MAX_TEXT = 50 << 20
Document = tuple[str, str, list[str]]
"""Title, unit and pages."""
BLOCKS = ["p", "div", "li", "tr", "br", "pre", "blockquote", "dt", "dd", "section", "h1", "h2", "h3", "h4", "h5", "h6"]
LINES_A_PAGE = 60


def pdf(path: Path) -> Document:
    import pypdfium2

    document = pypdfium2.PdfDocument(path)
    pages = [page.get_textpage().get_text_bounded() for page in document]
    # PDFium marks a word that was hyphenated at the end of a line.
    return document.get_metadata_value("Title"), "page", [re.sub("[\x02\ufffe]", "", page) for page in pages]


def html(path: Path) -> Document:
    title, text = _markup(path.read_bytes())
    return title, "section", [section for section in text.split("\f") if section.strip()]


def epub(path: Path) -> Document:
    with zipfile.ZipFile(path) as book:
        room = 4 * MAX_TEXT

        def read(name: str) -> bytes:
            nonlocal room
            if (room := room - book.getinfo(name).file_size) < 0:
                raise Problem("it unpacks to over 200 MB")
            return book.read(name)

        container = ElementTree.fromstring(read("META-INF/container.xml"))
        root = next(container.iterfind(".//{*}rootfile")).attrib["full-path"]
        package = ElementTree.fromstring(read(root))
        files = {item.get("id"): unquote(item.get("href", "")) for item in package.iterfind(".//{*}item")}
        names = [
            posixpath.normpath(posixpath.join(posixpath.dirname(root), files[item.get("idref")]))
            for item in package.iterfind(".//{*}itemref")
        ]
        if "META-INF/encryption.xml" in book.namelist():
            locked = ElementTree.fromstring(read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
            if any(unquote(item.get("URI", "")) in names for item in locked):
                raise Problem("it is copy-protected")
        chapters = [_markup(read(name))[1].replace("\f", "\n") for name in names]
    return package.findtext(".//{*}title", ""), "section", chapters


def markdown(path: Path) -> Document:
    text = _plain(path)
    sections, fenced = [[""]], False
    for line in text.split("\n"):
        fenced ^= line.startswith(("```", "~~~"))
        if not fenced and re.match(r"#{1,2} ", line):
            sections.append([])
        sections[-1].append(line)
    title = re.match(r"\s*# +(.+)", text)
    return title[1] if title else "", "section", [page for lines in sections if (page := "\n".join(lines).strip())]


def text(path: Path) -> Document:
    """Pages are divided by form feeds or, without any, as a printer would."""
    content = _plain(path)
    if "\f" in content:
        return "", "page", content.split("\f")
    lines = content.split("\n")
    return "", "page", ["\n".join(lines[n : n + LINES_A_PAGE]) for n in range(0, len(lines), LINES_A_PAGE)]


def _plain(path: Path) -> str:
    if "\0" in (content := path.read_text(encoding="utf-8-sig")):
        raise UnicodeError
    return content


def _markup(data: bytes) -> tuple[str, str]:
    """The title, and the text with a form feed before each main heading."""
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(data, "html.parser")
    title = soup.title.get_text() if soup.title else ""
    for tag in soup.find_all(["script", "style", "title", "nav"]):
        tag.extract()
    for tag in soup.find_all([*BLOCKS, "td", "th"]):
        tag.insert(0, "\f" if tag.name in ("h1", "h2") else "\n" if tag.name in BLOCKS else " ")
        tag.append("\n" if tag.name in BLOCKS else " ")
    return title, re.sub(r"\n[ \t\n]*\n", "\n\n", soup.get_text())


READERS: dict[str, Callable[[Path], Document]] = {it.__name__: it for it in (pdf, html, epub, markdown, text)}


def main(reader: str, path: str) -> None:
    warnings.simplefilter("ignore")
    try:
        title, unit, pages = READERS[reader](Path(path))
    except UnicodeError:
        sys.exit("it is not UTF-8 text. Save it as that")
    except Problem as problem:
        sys.exit(str(problem))
    except Exception as error:
        sys.exit(f"it is damaged, locked or no {reader.upper()} ({error})")
    if sum(map(len, pages)) > MAX_TEXT:
        sys.exit("it has over 50 MB of text. Split it")
    if not any(map(str.strip, pages)):
        sys.exit("it has no text. If it is a scan, run OCR on it first")
    for line in ([title, unit], *(page.replace("\r\n", "\n").strip() for page in pages)):
        sys.stdout.buffer.write(encode_json(line) + b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
