"""A record as it is compared."""

import ipaddress
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from me.toolkits.ontology.columns import Kind, squashed
from me.toolkits.ontology.dates import Order, read_date
from me.toolkits.ontology.words import IDEOGRAPH, company_name, fold, is_placeholder, shortened, words

TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir", "herr", "frau", "phd", "md", "esq"}
GENERATIONS = {"jr", "sr", "ii", "iii", "iv"}
ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")
"""What a spreadsheet leaves of a long number."""
FILLER = re.compile(r"(.)\1*|0?12345(6|67|678|6789|67890)?|987654321?0?")
NOBODYS = re.compile(r"(no-?reply|no-?e?mail|none|unknown|test|na|null|nobody|donotreply)@")
DESK = re.compile(r"(info|sales|office|admin|contact|hello|support|billing|accounts|orders|team|mail|enquiries)@")
MAILBOX_TAG = re.compile(r"\+[^@]*|\.(?=[^@]*@gmail\.com$)")
"""What a mail server passes over."""
STOCK_MAC = re.compile("0242|00059a3c7|00090f(fe|aa)0001|025041000001|005056c0000|0a002700|525400123456|204153594eff")
"""Docker, VPN clients and hypervisors give these to every machine."""
MOST_COMPARED, MOST_MARKS = 200, 32
Mark = tuple[str, str]
"""A scheme, such as `email` or `identifier:tax`, and a value."""


@dataclass(slots=True)
class Profile:
    kind: Kind
    label: str = ""
    name: tuple[str, ...] = ()
    """A person's given and family name, either of which may be empty; a company's words; a host's short name."""
    qualifiers: tuple[str, ...] = ()
    """What tells namesakes apart: a generation or a middle initial, a legal form, a domain."""
    marks: tuple[Mark, ...] = ()
    street: str = ""
    numbers: tuple[str, ...] = ()
    place: str = ""
    date: str = ""
    context: str = ""
    mention: bool = False
    """It is only a name in another record's link column."""
    namesakes: int = 1

    @property
    def is_bare(self) -> bool:
        return not (self.street or self.place or self.date or any(not it.startswith("key") for it, _ in self.marks))


def profile(
    cells: Mapping[str, str], roles: Mapping[str, str], kind: Kind, dates: Mapping[str, Order | None], source: str
) -> Profile:
    it, marks = Profile(kind), list[Mark]()
    parts: dict[str, str] = {}
    for column, role in roles.items():
        text = cells.get(column, "")
        if not text or (is_placeholder(text) and not (role in ("given", "family") and text == "Na")):
            continue
        if role == "date":
            it.date = it.date or read_date(text, dates.get(column)) or ""
        elif role == "key":
            heading = squashed(column)  # a bare "id" means nothing outside its own file
            marks += [(f"key:{heading if len(heading) > 6 else source}", key) for key in [code(text)] if key]
        elif role.startswith(("email", "phone", "website", "ip", "mac", "identifier")):
            marks += marks_in(text[: MOST_COMPARED * 10], role)
        elif role == "other_name":
            parts.setdefault(role, text)
        else:
            part = "context" if role.startswith("link") else role
            parts[part] = f"{parts[part]} {text}" if part in parts else text
    parts = {part: text[:MOST_COMPARED] for part, text in parts.items()}
    given, family = parts.get("given", ""), parts.get("family", "")
    whole = parts.get("name") or parts.get("other_name")
    it.label = " ".join((f"{given} {family}" if given and family else whole or given + family).split())
    if kind == "host" and (address := list(marks_in(it.label, "ip"))):
        marks += address
    elif kind == "host":
        _name_host(it)
    elif kind == "company":
        core, forms = company_name(it.label)
        it.name, it.qualifiers = tuple(core), tuple(forms)
    elif it.label:
        _name_person(it, given, family)
    if kind == "person":
        marks = [("shared mailbox" if role == "email" and DESK.match(value) else role, value) for role, value in marks]
    it.marks = tuple(dict.fromkeys(marks))[:MOST_MARKS]
    it.label = it.label or next((cells[c] for c in roles if c in cells and not is_placeholder(cells[c])), "")[:80]
    _locate(it, parts.get("address", ""), parts.get("place", ""))
    it.context = fold(parts.get("context", ""))
    return it


def code(text: str) -> str:
    """Spreadsheets drop leading zeros and add `.0`."""
    return "" if ROUNDED.fullmatch(text) else "".join(words(text.removesuffix(".0"))).lstrip("0")


def marks_in(text: str, role: str) -> Iterator[Mark]:
    if ROUNDED.fullmatch(text):
        return
    if role == "email":
        found = re.findall(r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+", text.lower())
        yield from ((role, MAILBOX_TAG.sub("", address)) for address in found if not NOBODYS.match(address))
        return
    for piece in re.split(r"[;,|\n]" if role != "ip" else r"[;,|\s]", text.lower()):
        value = ""
        if role == "ip":
            with suppress(ValueError):
                ip = ipaddress.ip_address(re.sub(r"(?<![\w:])0+(?=\d+([./]|$))|/\d+$", "", piece))
                value = "" if ip.is_loopback or ip.is_unspecified or ip.is_link_local or ip.is_reserved else str(ip)
        elif role == "phone":
            # The last nine digits are the same with or without a country code.
            digits = re.sub(r"\D", "", re.split(r"x|#", piece.removesuffix(".0"))[0])[-9:]
            value = digits if len(digits) >= 7 and len(set(digits)) > 1 and digits != "234567890" else ""
        elif role == "website":
            value = re.sub(r"^(\w+://)?(www\.)?|/$", "", piece.strip())
        elif role == "mac":
            value = "".join(part.zfill(2) for part in words(piece))
            value = value if re.fullmatch(r"[0-9a-f]{12}", value) and not STOCK_MAC.match(value) else ""
        elif role == "identifier:tax":  # a VAT number is written with its country's letters, or without
            value = code(re.sub(r"^[a-z]{2}(?=[ -]*\d[\d .-]{7})", "", piece.strip()))
        else:
            value = code(piece.strip())
        if value and not FILLER.fullmatch(value):
            yield role, value


def _name_host(it: Profile) -> None:
    short, _, domain = it.label.lower().rpartition("\\")[2].rstrip(".$").partition(".")
    if short and short != "localhost":
        it.name, it.qualifiers = (short,), () if domain in ("", "local", "localdomain") else (domain,)


def _name_person(it: Profile, given: str, family: str) -> None:
    if IDEOGRAPH.match(whole := "".join(words(family + given or it.label))):
        it.name = whole[1:], whole[0]
        return
    if not (given or family) and "," in it.label:
        family, _, given = it.label.partition(",")
        if set(words(given)) <= TITLES | GENERATIONS:
            given = family = ""
    everything = words(it.label)
    first, last, named = (
        [word for word in part if word not in TITLES and word not in GENERATIONS]
        for part in (words(given), words(family), everything)
    )
    if not (given or family):
        first, last = named[:-1], named[-1:]
    it.name = (" ".join(first), " ".join(last)) if first or last else ()
    it.qualifiers = tuple(word for word in everything if word in GENERATIONS or word in ("mr", "mrs"))


def _locate(it: Profile, address: str, place: str) -> None:
    """In an address written as one line, the town follows the street after a comma."""
    street: list[str] = []
    pieces = re.split(r"[,\n]", address)
    while pieces and not any(len(word) > 2 and word.isalpha() and word not in ("apt", "flat") for word in street):
        street += shortened(re.sub(r"(?i)(?<=\w)stra(ss|ß)e\b", "str", pieces.pop(0)))
    it.street = " ".join(word for word in street if not word[0].isdigit())
    it.numbers = tuple(word for word in street if word[0].isdigit())
    it.place = " ".join(word.lstrip("0") for word in words(" ".join([*pieces, place])))
