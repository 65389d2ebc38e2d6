import csv
import io
import json
import random

import pytest

from me.boundary.secrets import Masker
from me.errors import Problem

CLEAN = "First name,Last name,DOB,SSN,Zip\nZoë,Ash,1980-03-04,004417702,02134\nBo,Ek,1981-11-24,558812093,10001\n"
PEOPLE = [
    {"name": {"first": "Zoë", "last": "Ash"}, "dob": "1980-03-04", "ssn": "004417702", "address": {"zip": "02134"}},
    {"name": {"first": "Bo", "last": "Ek"}, "dob": "1981-11-24", "ssn": 558812093, "address": {"zip": 10001}},
]


def dated(first, second):
    return CLEAN.replace("1980-03-04", first).replace("1981-11-24", second)


def meant(source):
    return [(it.name, it.date, it.marks, it.place) for it in map(source.profile, source.rows)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", " | "),
        "Customer\nExported 2024-05-01, by name,,,\n,,,,\n" + CLEAN.replace("\n", "\n,,,,\n\n") + "Total,2\n",
        CLEAN + CLEAN.partition("\n")[0],
        CLEAN.upper(),
        CLEAN.replace("Zoë", "<b>Zo&euml;</b>&nbsp;").replace("Ek", "\x1b[32mEk\x1b[0m"),
        CLEAN.replace(",00", ",").replace(",02", ",2").replace("093", "093.0"),
        dated("04/03/1980", "24/11/1981"),
        dated("29284", "29914.5"),
        dated("3/4/80", "11/24/81 0:00"),
        dated("19800304", "24.11.1981"),
        dated('"March 4th, 1980"', "24-Nov-81"),
        dated("1980年3月4日", "1981-11-24T23:30:00-05:00"),
        json.dumps(PEOPLE, indent=2),
        json.dumps({"page": 1, "links": [{"rel": "next"}], "result": {"items": PEOPLE}}).encode("utf-16"),
        "\r\n\r\n".join(map(json.dumps, PEOPLE)),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(bench, content):
    assert meant(bench.read(content, "export.txt")[0]) == [
        (("zoe", "ash"), "800304", (("identifier:national", "4417702"),), "2134"),
        (("bo", "ek"), "811124", (("identifier:national", "558812093"),), "10001"),
    ]


@pytest.mark.parametrize(
    ("content", "wishes", "message"),
    [
        (dated("03/04/1980", "05/11/1981"), {}, r"'03/04/1980' \(line 2\) in the column 'DOB' may have the day or"),
        (dated("03/04/1980", "24/11/1981") + "Al,Po,11/24/1981,,\n", {}, "both orders.*line 3.*line 4"),
        (CLEAN.encode("cp1252"), {}, "line 2 is not utf-8.*cp1252"),
        (CLEAN, {"encoding": "rot13"}, "no encoding"),
        (CLEAN, {"encoding": "\0"}, "no encoding"),
        (CLEAN.replace("Bo,", "Bo, Jr,"), {}, "line 3 has 6 cells, but the header on line 1 has 5"),
        (CLEAN.replace("Bo", '"Bo'), {}, "line 3 has a quote"),
        (CLEAN.partition("\n")[2], {}, "add a header line"),
        (CLEAN, {"mapping": {"Last nme": "family"}}, "Did you mean 'Last name'"),
        (CLEAN, {"mapping": {"zip": "postal"}}, "'postal' is no role"),
        ("Bezeichnung,Art\nweb01,server\nlap7,laptop\n", {}, "Its columns: Bezeichnung, Art"),
        ("", {}, "no records"),
        (b"PK\x03\x04", {}, "workbook"),
        ('{"name": "A"}\n{"name": }', {}, "line 2, column 10 is not valid JSON"),
        ('{"name": "A"}\n7', {}, "line 2 is not an object"),
        ('{"name": "A", "name": "B"}', {}, "'name' twice"),
        pytest.param('{"a":' * 5000 + "1" + "}" * 5000, {}, "nested over 32", id="deep"),
        (json.dumps({"staff": PEOPLE, "guests": PEOPLE}), {}, "several lists of records: staff, guests"),
    ],
)
def test_a_bad_file_names_its_fault_and_changes_nothing(bench, content, wishes, message):
    bench.ingest(CLEAN)
    before = bench.files
    with pytest.raises(Problem, match=f"a.csv was not ingested: .*{message}"):
        bench.ingest(content, **wishes)
    assert bench.files == before


def test_an_option_settles_what_the_file_leaves_open(bench):
    clean = meant(bench.read(CLEAN)[0])
    assert meant(bench.read(dated("04/03/1980", "1981-11-24"), dates="day-first")[0]) == clean
    assert meant(bench.read(CLEAN.encode("cp1252"), encoding="cp1252")[0]) == clean
    assert meant(bench.read(json.dumps({"staff": PEOPLE[:1], "guests": PEOPLE}), within="guests")[0]) == clean
    renamed = "A list\n" + CLEAN.replace("First name,Last name,DOB,SSN,Zip", "A,B,C,D,E")
    mapping = {"a": "given", "B": "family", "C": "date", "D": "identifier:national", "E": "place"}
    assert meant(bench.read(renamed, mapping=mapping)[0]) == clean


def test_what_cannot_be_compared_is_reported(bench):
    report = bench.ingest(dated("1980", "March 1981").replace("558812093", "5.58812E+08") + "Al,Po\n")
    assert "DOB has no date that can be read in 2 rows, such as '1980' (line 2)" in report
    assert "SSN has a number that a spreadsheet has rounded in 1 row" in report
    assert "The last cells are missing in 1 row, first on line 4" in report


@pytest.mark.parametrize(
    ("header", "kind", "roles"),
    [
        ("Device Name,Serial No.,Vendor", "host", "name identifier:serial link:supplied_by:company"),
        ("Supplier ID,Supplier Name,Contact Name,VAT", "company", "key name link:has_contact:person identifier:tax"),
        ("CompanyName,ContactName,ContactTitle", "company", "name link:has_contact:person"),
        ("Company,First Name,Last Name,Username,Order ID", "person", "link:works_at:company given family"),
        ("Vorname,Name,Straße,PLZ,E-Mail", "person", "given family address place email"),
        ("姓名,电话,地址", "person", "name phone address"),
    ],
)
def test_the_kind_and_the_roles_are_guessed(bench, header, kind, roles):
    heading = bench.read(f"{header}\nx\n")[0].heading
    assert (heading.kind, " ".join(heading.roles.values())) == (kind, roles)


def test_records_may_be_keyed_by_name(bench):
    hosts = {"db1": {"ip": "10.0.0.1", "macs": ["0:1a:2b:3:4:5", "n/a"]}, "db2": {"ip": "010.000.000.002/24"}}
    source, _ = bench.read(json.dumps(hosts), mapping={"key": "name"})
    assert [(it[0], it[2]) for it in meant(source)] == [
        (("db1",), (("ip", "10.0.0.1"), ("mac", "001a2b030405"))),
        (("db2",), (("ip", "10.0.0.2"),)),
    ]


def test_a_mask_stays_inside_its_cell(bench):
    token = "\x1b[31mghp&#95;" + "a1B2" * 9 + "\x1b[m"
    content = f"name,url,email,note,Password\nAda Ek,http://a.example:8080,ada@a.example,{token},hunter22\n"
    [row] = bench.read(content, censor=Masker().mask)[0].rows
    kept = ["Ada Ek", "http://a.example:8080", "ada@a.example", "[secret:github-token]", "[secret:column]"]
    assert list(row.cells.values()) == kept


def test_any_cell_survives_with_its_line_and_damage_never_crashes(bench):
    chance = random.Random(1)
    for _ in range(60):
        rows = [["x" + "".join(chance.choices('ab ,;|"\té王\n', k=5)) + "y" for _ in range(3)] for _ in range(4)]
        text = io.StringIO()
        csv.writer(text, delimiter=chance.choice(",;\t|")).writerows([["name", "email", "address"], *rows])
        source, _ = bench.read(text.getvalue())
        assert [list(row.cells.values()) for row in source.rows] == rows
        assert source.rows[1].row == 3 + "".join(rows[0]).count("\n")

        damaged = bytearray(chance.choice([CLEAN, json.dumps(PEOPLE)]).encode())
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.choice(b'",{}[]:\n0-\xff')
        try:
            assert meant(bench.read(damaged)[0])
        except Problem as problem:
            assert "was not ingested" in str(problem)
