import random

import pytest

from me.toolkits.ontology import matching
from me.toolkits.ontology.profiles import profile

HEADERS = {
    "person": "name;address;phone;email;dob;ssn",
    "company": "vendor;address;phone;vat;website",
    "host": "hostname;ip;mac;serial",
}
HOME = "4 Elm Road, York;01904 496 123"


@pytest.mark.parametrize(
    ("kind", "first", "second", "outcome"),
    [
        ("person", f"Dr. José Núñez;{HOME}", "NUNEZ, Jose;4 Elm Rd", "merged"),
        ("person", "Jon Smith;;+44 1904 496123", "John Smith;;(01904) 496 123", "merged"),
        ("person", "John A. Smith;4 Elm Rd", "John Smith;4 Elm Road", "merged"),
        ("person", "Bob Ash;;;b@x.org", "Robert Ash;;;B@X.org", "merged"),
        ("person", "Ann Ash;;;ann@x.org;1980-03-04", "Ann Birch;;;ann@x.org;1980-03-04", "merged"),
        ("person", "Иван Петров;;;;1980-03-04", "Petrov Ivan;;;;1980-03-04", "merged"),
        ("person", "محمد علي;;;;1980-03-04", "محمد علي;;;;4 March 1980", "merged"),
        ("person", "王伟;北京市朝阳区建国路88号", "王 伟;北京市朝阳区建国路88号", "merged"),
        ("person", "王伟;北京市朝阳区建国路88号;13800138001", "王薇;北京市朝阳区建国路88号;13800138001", "apart"),
        ("person", f"山田 太郎;{HOME}", f"山田 次郎;{HOME}", "apart"),
        ("person", f"John Smith;{HOME}", f"Jane Smith;{HOME}", "apart"),
        ("person", f"Mary Ann Smith;{HOME}", f"Mary Jane Smith;{HOME}", "doubtful"),
        ("person", f"John Smith;{HOME};smiths@x.org", f"Jane Smith;{HOME};smiths@x.org", "doubtful"),
        ("person", f"Mario Rossi;{HOME};rossi@x.org", f"Maria Rossi;{HOME};rossi@x.org", "doubtful"),
        ("person", f"Mia Ek;{HOME};;2001-05-05;4410021", f"Leo Ek;{HOME};;2001-05-05;4410022", "doubtful"),
        ("person", f"John Smith;{HOME};;1950-01-20", f"John Smith;{HOME};;1980-01-20", "doubtful"),
        ("person", f"John Smith Jr.;{HOME}", f"John Smith;{HOME}", "doubtful"),
        ("person", f"Mr J Smith;{HOME}", f"Mrs J Smith;{HOME}", "doubtful"),
        ("person", f"J Smith;{HOME}", f"J. Smith;{HOME}", "doubtful"),
        ("person", "John Smith", "John Smith", "doubtful"),
        ("person", "J Smith;1 Oak St;;;1950-01-20", "John Smith;9 Bay Rd;;;1950-01-20", "doubtful"),
        ("person", "John Smith;1 Oak St;;;1950-01-20", "John Smith;9 Bay Rd;;;1971-08-02", "apart"),
        ("person", f"Ed Lee;{HOME};lee@x.org", f"Ed Brown;{HOME};brown@x.org", "doubtful"),
        ("person", "Ed Lee;;;sales@x.org", "Ed Brown;;;sales@x.org", "apart"),
        ("person", f"Francis Hale;{HOME}", f"Frances Hale;{HOME}", "doubtful"),
        ("person", "John Smith;10 High St, Leeds", "John Smith;10 High St, Exeter", "doubtful"),
        ("person", "Wei Zhang;100 College Ave Apt 12", "Wei Zhang;100 College Ave Apt 31", "doubtful"),
        ("person", "Kate Ek;;;k.ek+shop@gmail.com", "Kate Ek;;;kek@gmail.com", "merged"),
        ("person", f"Julia Ek;{HOME};;2001-05-05;4410021", f"Julian Ek;{HOME};;2001-05-05;4410022", "doubtful"),
        ("person", f"Julia Ek;{HOME};;2001-05-05;4410021", f"Julian Ek;{HOME};;2001-05-05;4140021", "merged"),
        ("person", "Unknown;N/A;0000000000;none@none.com;1900-01-01;000-00-0000", None, "apart"),
        ("company", "The Smith & Sons Co., Ltd.", "SMITH AND SONS LIMITED", "merged"),
        ("company", "Acme® International L.L.C.", "Acme Intl", "merged"),
        ("company", "ООО «Ромашка»", "Ромашка", "merged"),
        ("company", "株式会社山田商事", "山田商事", "merged"),
        ("company", f"Northwind Traders;{HOME}", f"Nortwind Traders;{HOME}", "merged"),
        ("company", "IBM;;;13-0871985", "International Business Machines Corp;;;130871985", "merged"),
        ("company", "Acme GmbH", "Acme Inc", "doubtful"),
        ("company", "Acme;;;DE811907980", "Acme;;;DE129273398", "doubtful"),
        ("company", f"Acme;{HOME}", f"Acme Logistics;{HOME}", "doubtful"),
        ("company", "Müller KG;;;DE811223344", "Mueller KG;;;811223344", "merged"),
        ("company", "Volt AG;;;DE129274202", "Volt Health GmbH;;;DE129274202", "doubtful"),
        ("company", "Joe's Cafe;;;;joes.example", "Joe's Cafe;;;;joes-seattle.example", "doubtful"),
        ("company", "ABC Trading", "ABD Trading", "apart"),
        ("company", "Harbour Fund 12", "Harbour Fund 13", "apart"),
        ("company", f"Acme;{HOME}", f"Globex;{HOME}", "apart"),
        ("host", "WEB01", "web01.example.org.", "merged"),
        ("host", "old-name;;00-1A-2B-3C-4D-5E", "new-name;;001a.2b3c.4d5e", "merged"),
        ("host", "db;2001:db8::1", "DB;2001:0db8:0:0:0:0:0:1", "merged"),
        ("host", "10.0.0.5", "web01;10.0.0.5", "doubtful"),
        ("host", "web01;;;SN-4471", "web01;;;SN-9023", "doubtful"),
        ("host", "web01.prod.example.org", "web01.test.example.org", "apart"),
        ("host", "web01;10.0.0.5;00:1a:2b:3c:4d:5e", "web02;10.0.0.5;00:1a:2b:3c:4d:5f", "apart"),
        ("host", "ubuntu;10.0.0.1", "ubuntu;10.0.0.2", "doubtful"),
        ("host", "app;;02:42:ac:11:00:02", "cache;;02:42:ac:11:00:02", "apart"),
        ("host", "localhost;127.0.0.1;00:00:00:00:00:00;To Be Filled By O.E.M.", None, "apart"),
    ],
)
def test_a_pair(bench, kind, first, second, outcome):
    bench.ingest(f"{HEADERS[kind]}\n{first}\n{second or first}\n")
    assert ("merged" if bench.merged else "doubtful" if bench.doubtful else "apart") == outcome


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("person", [f"John Smith;{HOME};s@x.org", f"Jane Smith;{HOME};s@x.org", f"J. Smith;{HOME};s@x.org"]),
        ("person", [f"John Smith;{HOME};;1950-01-20", f"John Smith;{HOME};;1980-06-02", f"John Smith;{HOME}"]),
        ("company", ["Acme GmbH", "Acme Inc", "Acme"]),
        ("company", ["Acme;1 Oak St, York", "Acme;9 Bay Rd, Hull", "Acme"]),
        ("host", ["web01.prod.example.org", "web01.test.example.org", "web01"]),
    ],
)
def test_a_thin_record_that_fits_two_joins_neither(bench, kind, rows):
    bench.ingest("\n".join([HEADERS[kind], *rows]))
    assert bench.merged == []
    assert {"a:1 a:3", "a:2 a:3"} <= set(bench.doubtful)


def test_what_a_whole_office_shares_identifies_nobody(bench):
    names = ["Ann Ash", "Bo Ek", "Cy Young", "Di Prima", "John Smith", "John Smith"]
    bench.ingest("\n".join([HEADERS["person"], *(f"{name};;020 7946 0000;info@x.org;;4242424" for name in names)]))
    assert (bench.merged, bench.doubtful) == ([], ["a:5 a:6"])


def test_a_second_column_of_names_fills_the_gaps_of_the_first(bench):
    bench.ingest("Name,FQDN,IP\nfs01,,10.0.0.4\nfiles,FS01.example.org,\nfiles,fs02.example.org,\n")
    assert bench.merged == ["a:1 a:2"]


def test_names_that_mostly_have_a_vat_number_are_companies(bench):
    assert "3 company records" in bench.ingest("Name,VAT\nMüller GmbH,DE811223344\nMueller,811223344\nGlobex,\n")
    assert bench.merged == ["a:1 a:2"]
    assert "3 person records" in bench.ingest("Name,VAT\nAnn Ash,N/A\nBo Ek,N/A\nCy Young,DE811\n", "b.csv")


def test_a_shops_headings_are_known(bench):
    header = "Name,Default Address Address1,Shipping City,Mailing Zip/Postal Code,Default Address Phone"
    source, _ = bench.read(f"{header}\nAnn Ash,4 Elm Rd,York,YO1,01904 496123\n")
    assert list(source.heading.roles.values()) == ["name", "address", "place", "place", "phone"]


def test_a_list_of_customers_may_hold_companies(bench):
    bench.ingest("Customer\nAnn Ash\nAnn Ash\nBo Ek\nCy Young\nAcme Inc\nACME Incorporated\n")
    assert (bench.merged, bench.doubtful) == (["a:5 a:6"], ["a:1 a:2"])


def test_a_link_leads_by_key_and_never_joins_namesakes(bench):
    bench.ingest("id,name,manager,dob\n7,Al Po,,1950-01-20\n8,Al Po,,1971-08-02\n9,Bo Ek,7,\n10,Cy Young,Al Po,\n")
    assert [(it["type"], it["id"]) for it in bench.ask(lambda it: it.entity("Bo Ek"))["links"]] == [
        ("reports_to", "a:1")
    ]
    assert (bench.merged, bench.doubtful) == ([], ["a:1 @person:al-po", "a:2 @person:al-po"])


def test_comparisons_grow_with_the_records_even_when_all_look_alike():
    chance, roles = random.Random(2), {"name": "name", "address": "address", "phone": "phone"}
    cells = ({"name": "John Smith", "address": f"{chance.randrange(9)} Elm Rd", "phone": "5550199"} for _ in range(400))
    pairs = matching.match([profile(it, roles, "person", {}, "a") for it in cells])
    assert 400 <= len(pairs) < 400 * 20
