"""What each column means, and what kind of thing a file lists."""

import difflib
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from me.errors import Problem
from me.text import one_line
from me.toolkits.ontology.tables import Table
from me.toolkits.ontology.words import company_name, fold

Kind = Literal["person", "company", "host"]
ROLES = (
    "name, other_name, given, family, email, phone, website, ip, mac, identifier, identifier:SCHEME, key, address, "
    "place, date, context, link:TYPE:KIND, ignore"
)
ROLE = re.compile(
    ROLES.replace(", ", "|")
    .replace("SCHEME", r"\w+")
    .replace("TYPE", r"[\w-]+")
    .replace("KIND", "(person|company|host)")
)
NUMBER = "(id|no|nr|num|number|code)"
OWN = "(customer|client|contact|person|user|member|employee|account|record|rec|row|asset|host|device|kunden)"
WHICH = "(primary|secondary|work|home|business|billing|bill(to)?|mailing|shipping|postal|main|default(address)?)"
WRAPPERS = re.compile(
    rf"(?i)^(({OWN}|data|details|info|profile|attributes|properties|fields|_source|network|interfaces|personal)\.)+"
)
# Matched against a heading without its spaces. The first that fits counts. Some get a role only by the file's kind.
MEANINGS = {
    meaning: re.compile(f"({OWN}|{WHICH})?({pattern})[1-9]?(value)?")
    for meaning, pattern in {
        "given": "(first|given|fore|f)names?|first|name(first|given)|vorname|prenom|imya|名",
        "family": "(last|family|sur|l)name|last|name(last|family)|nachname|nomdefamille|apellidos?|cognome|familiya|姓",
        "email": "e?mails?(addr|address|addresses|adresse)?|courriel|correo|pochta|邮箱|メール",
        "phone": f"(phone|telephone|tel|mobile|cell|mobilephone|cellphone|telefono?)s?{NUMBER}?s?|电话|電話(番号)?",
        "website": "website|web|url|homepage|domain",
        "ip": "(private|public|mgmt|management)?ip(v4|v6)?s?(addr|address|addresses)?",
        "mac": "(mac|hw|hardware|ethernet|physical)(addr|address|addresses)|macs?",
        "identifier:national": f"(ssn|socsec|socialsecurity|nationalinsurance|nino){NUMBER}?|national{NUMBER}",
        "identifier:passport": f"passport{NUMBER}?",
        "identifier:tax": f"(vat|ein|tin|abn|gstin|inn|ustid|nif|cnpj){NUMBER}?|tax(id|no|number)",
        "identifier:register": f"(siren|duns|lei){NUMBER}?|(company|registration)(no|number)",
        "identifier:serial": f"serial{NUMBER}?|sn|servicetag",
        "key": f"{NUMBER}|key|uuid|guid",
        "address": f"(street|address|addr|house|strasse|adresse|direccion|adres)(address|line|street|name|{NUMBER})?"
        "|hausnummer|地址|住所",
        "place": "(address|addr)?(city|town|suburb|locality|zip(code)?|(zip)?post(al)?code|plz|ort|stadt|ville|gorod)",
        "date": "dob|dateofbirth|birth(date|day)?|born|geburtsdatum|datedenaissance|datarozhdeniya",
        "context": "(address)?(state(province)?|region|province|country)|department|jobtitle|industry|os|site|location",
        "hostname": "(host|server|computer|machine|device|node|dns)name|host|server|computer|fqdn",
        "company": "(company|organi[sz]ation|org|business|legal)(name)?|employer|firma|kompaniya|会社名|公司(名称)?",
        "vendor": "(vendor|supplier|manufacturer|payee)(name)?|lieferant|fournisseur",
        "vendor_key": f"(vendor|supplier){NUMBER}",
        "founded": "founded|incorporated|dateofincorporation",
        "owner": "owner(name|email)?|assignedto",
        "manager": "manager(name|email|id)?|reportsto",
        "parent": "parent(company|name|id)?",
        "login": "username|login",
        "name": "(full|display)?name|namefull|customer|client|person|employee|nom|nombre|nome|fio|kunde"
        "|姓名|氏名|名前|이름",
    }.items()
}
SUPPLIED = dict.fromkeys(("vendor", "vendor_key"), "link:supplied_by:company")
BY_KIND = {
    "person": {"company": "link:works_at:company", "manager": "link:reports_to:person", "ip": "context", **SUPPLIED},
    "company": {
        "company": "name",
        "vendor": "name",
        "vendor_key": "key",
        "founded": "date",
        "parent": "link:part_of:company",
        **dict.fromkeys(("given", "family"), "ignore"),
    },
    "host": {
        "hostname": "name",
        "owner": "link:owned_by:person",
        "company": "link:belongs_to:company",
        **SUPPLIED,
        **dict.fromkeys(("email", "phone", "website", "given", "family"), "ignore"),
    },
}
BUSINESS_NUMBER = re.compile(f"(vat|ein|abn|gstin|ustid|cnpj){NUMBER}?$")
"""Unlike other tax numbers, which people have too."""
IDENTIFYING = ("name", "given", "family", "email", "identifier", "ip", "mac")


@lru_cache(maxsize=4096)
def meaning_of(column: str) -> str:
    if len(column) > 80:
        return ""
    heading = squashed(re.sub(r"\(.*\)", "", WRAPPERS.sub("", column)))
    found = (meaning for meaning, pattern in MEANINGS.items() if pattern.fullmatch(heading))
    return next(found, "")


def squashed(column: str) -> str:
    return fold(column).replace(" ", "")


def chosen_roles(columns: list[str], mapping: Mapping[str, str]) -> dict[str, str]:
    """The operator's mapping, checked, under the file's own spelling of each column."""
    spelled = {squashed(column): column for column in columns}
    roles = {}
    for name, role in mapping.items():
        if not (column := name if name in columns else spelled.get(squashed(name))):
            near = difflib.get_close_matches(name, columns, n=1)
            raise Problem(f"it has no column {name!r}. " + (f"Did you mean {near[0]!r}?" if near else listed(columns)))
        if not ROLE.fullmatch(role := role.strip().lower()):
            raise Problem(f"{role!r} is no role. The roles: {ROLES}. A KIND is person, company or host.")
        roles[column] = role
    return roles


def listed(columns: list[str]) -> str:
    return f"Its columns: {one_line(', '.join(columns), 400)}."


def guess_kind(file_name: str, table: Table, chosen: Mapping[str, str]) -> Kind:
    meanings = {column: chosen.get(column) or meaning_of(column) for column in table.columns}
    found = set(meanings.values())
    personal = found & {"given", "family", "date", "identifier:national", "identifier:passport"}
    if not personal and (found & {"hostname", "mac"} or ("ip" in found and not found & {"email", "phone"})):
        return "host"
    # "Vendor, Contact" lists vendors, and "Name, Company" lists people.
    naming = [it for it in meanings if meanings[it] in ("vendor", "company", "name", "given", "family")]
    first, only_contacts = naming and meanings[naming[0]], all("contact" in squashed(it) for it in naming[1:])
    if first == "vendor" or (first == "company" and only_contacts and "date" not in found):
        return "company"
    if personal or found >= {"name", "company"}:
        return "person"
    numbers = [it for it in meanings if meanings[it] == "identifier:register" or BUSINESS_NUMBER.match(squashed(it))]
    signs = [
        bool(company_name(cells[it])[1]) or any(re.search("[1-9]", cells.get(number, "")) for number in numbers)
        for it in meanings
        if meanings[it] == "name"
        for _, cells in table.rows[:500]
        if it in cells
    ]
    incorporated = sum(signs) > 0.4 * len(signs)
    said = re.search(r"(?i)vendor|supplier|compan|organi[sz]ation", file_name)
    return "company" if incorporated or said or found & {"company", "vendor_key"} else "person"


def assign_roles(table: Table, kind: Kind, chosen: Mapping[str, str]) -> dict[str, str]:
    meanings = {column: meaning_of(column) for column in table.columns if column not in chosen}
    roles = {column: BY_KIND[kind].get(meaning, meaning) for column, meaning in meanings.items()}
    if kind == "company":
        roles |= {it: "link:has_contact:person" for it in roles if re.fullmatch("contact(name|person)?", squashed(it))}
    if "family" not in roles.values() and "given" in roles.values():  # as in "Vorname, Name"
        roles = {column: "family" if role == "name" else role for column, role in roles.items()}
    # One column is the name: the operator's choice, or else the most specific heading. Others fill its gaps.
    names = sorted((it for it in roles if roles[it] == "name"), key=lambda it: meanings[it] == "name")
    roles |= dict.fromkeys(names, "ignore") if "name" in chosen.values() else dict.fromkeys(names[1:], "other_name")
    roles |= chosen
    roles = {it: roles[it] for it in table.columns if ROLE.fullmatch(roles[it]) and roles[it] != "ignore"}
    if not any(role.startswith(IDENTIFYING) for role in roles.values()):
        raise Problem(
            f"no column is known to hold a name or an identifier. {listed(table.columns)} "
            "Use `mapping` to give one the role name. If those are values, add a header line."
        )
    return roles
