"""Text reduced to what matters when it is compared."""

import re
import unicodedata

from anyascii import anyascii

IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Chinese, Japanese and Korean stay as they are: names that sound alike there are different names."""
IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
FOREIGN = re.compile(f"[^\x00-\x7f{IDEOGRAPHS}]+")
WORD = re.compile(r"[^\W_]+")
PLACEHOLDER = re.compile(
    r"n ?a|n ?d|k ?a|none|null|nil|nan|undefined|unknown|unk|tb[acd]|missing|empty|blank|x{2,}|test|anonymous|redacted"
    r"|(not|no) (available|applicable|known|provided|given|set|specified|name|email|phone|address|data)|unassigned"
    r"|default string|to be filled by o ?e ?m|system serial number|[0 ]*|unknown unknown|test test"
)
LEGAL_FORMS = {
    spelling: spellings.split("/")[0]
    for spellings in """inc/incorporated/corp/corporation ltd/limited/pty/pvt/pte llc llp lp plc gmbh/mbh ag kg ug ohg
    sa sas sarl srl spa sl bv nv ab oy oyj aps ltda ooo oao zao pao kk/株式会社 有限会社
    有限公司/股份有限公司/有限责任公司 주식회사""".split()  # noqa: SIM905
    for spelling in spellings.split("/")
}
UNSPACED_FORM = re.compile("|".join(sorted(filter(IDEOGRAPH.match, LEGAL_FORMS), key=len, reverse=True)))
LEADING_FORMS = {"ooo", "oao", "zao", "pao", *filter(IDEOGRAPH.match, LEGAL_FORMS)}
ABBREVIATIONS = dict(
    pair.split("=")
    for pair in """street=st road=rd avenue=ave av=ave drive=dr lane=ln boulevard=blvd place=pl court=ct square=sq
    crescent=cres highway=hwy suite=ste apartment=apt north=n south=s east=e west=w strasse=str international=intl
    brothers=bros manufacturing=mfg services=svcs technologies=tech technology=tech associates=assoc
    company=co""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """Without case, accents or punctuation, and in Latin letters."""
    if not text.isascii():
        text = "".join(" " if unicodedata.category(it) == "So" else it for it in text)  # ®, ™ and emoji
        text = FOREIGN.sub(lambda it: anyascii(it[0]), unicodedata.normalize("NFKC", text))
    return WORD.findall(text.lower().replace("'", ""))


def fold(text: str) -> str:
    return " ".join(words(text))


def is_placeholder(text: str) -> bool:
    return "[secret:" in text or (len(text) < 30 and bool(PLACEHOLDER.fullmatch(fold(text))))


def shortened(text: str) -> list[str]:
    return [ABBREVIATIONS.get(word, word) for word in words(text)]


def company_name(text: str) -> tuple[list[str], set[str]]:
    """The words that tell a company from others, and its legal forms."""
    spaced = UNSPACED_FORM.sub(r" \g<0> ", re.sub(r"\b(\w)\.(?=\w\b)", r"\1", text))
    core, forms = [word for word in shortened(spaced) if word not in ("the", "and", "und")], set()
    while len(core) > 1 and (core[-1] in LEGAL_FORMS or core[-1] == "co"):
        forms.add(core.pop())
    if len(core) > 1 and core[0] in LEADING_FORMS:
        forms.add(core.pop(0))
    return core, {LEGAL_FORMS[form] for form in forms - {"co"}}
