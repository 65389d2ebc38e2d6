import json
import shutil
import zipfile

from tests.memory.support import files_holding
from tests.support.model import use


def write_pdf(path, *pages):
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for n, text in enumerate(pages):
        stream = f"BT /F 10 Tf 20 700 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {4 + 2 * n} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{it}\nendobj\n" for n, it in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n")


def write_epub(path, title, *chapters):
    items = "".join(f'<item id="c{n}" href="text/part%20{n}.xhtml"/>' for n in range(len(chapters)))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    package = f"<metadata><title>{title}</title></metadata><manifest>{items}</manifest><spine>{spine}</spine>"
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="book/all.opf"/></container>')
        book.writestr("book/all.opf", f'<package xmlns="http://www.idpf.org/2007/opf">{package}</package>')
        for n, chapter in enumerate(chapters):
            book.writestr(f"book/text/part {n}.xhtml", f"<html><body><p>{chapter}</p></body></html>")


def test_a_folder_of_every_format_is_added_cited_resumed_and_kept(meaning, me, workspace, search):
    shelf = workspace / "books"
    (shelf / "nature").mkdir(parents=True)
    write_pdf(shelf / "networks.pdf", "Preface", "", "Routers forward packets between subnets.")
    write_pdf(shelf / "scan.pdf", "")
    (shelf / "broken.pdf").write_text("no PDF at all")
    write_epub(shelf / "nature/bees.epub", "On Bees", "Contents", "The hive makes honey from nectar.")
    (shelf / "nature/sea.html").write_text(
        "<title>Seas</title><script>x</script><h1>Salt</h1><h2>Tides</h2>The moon pulls water."
    )
    (shelf / "bread.md").write_text("# Baking\n```\n# no heading\n```\n## Dough\nYeast makes a loaf rise.")
    (shelf / "law.txt").write_text("\n" * 60 + "A tenant must pay rent monthly.")
    outcome = me("library", "add", "books")
    assert (outcome.exit_code, outcome.stdout) == (1, "Added 5 books; 0 already there, 2 not read.\n")
    assert "broken.pdf was not added: it is damaged" in outcome.stderr
    assert "run OCR" in outcome.stderr
    assert "5 already there" in me("library", "add", "books").stdout
    shutil.rmtree(shelf)

    def best(query, *flags):
        return json.loads(me("library", "search", query, "--json", *flags).stdout)[0]

    queries = ("how does internet traffic travel", "insects", "ocean gravity", "fermenting bread", "landlord lease")
    cited = ["networks, page 3", "On Bees, section 2", "Seas, section 2", "Baking, section 2", "law, page 2"]
    assert [best(query)["citation"] for query in queries] == cited
    assert best("routers", "--collection=Nature")["collection"] == "nature"
    assert search("honey") == []


def test_the_five_tools_and_the_catalogue_line(play, model, workspace, home, agent_folder):
    (workspace / "guide.md").write_text("# Guide\nRestart with SIGUSR2.")
    (home / ".ssh").mkdir()
    (home / ".ssh/notes.txt").write_text("private words")
    results = play(
        use("library_add", path="guide.md", collection="ops"),
        use("library_search", query="SIGUSR2"),
        use("library_list"),
        use("library_collections"),
        use("library_search", query="x", collection="none"),
        use("library_remove", book="guide"),
        use("library_search", query="SIGUSR2"),
        use("library_add", path="~/.ssh/notes.txt"),
        use("library_remove", book="guide"),
        status=3,
    )
    assert "[library] ops (1 book)" in model.requests[1].news
    assert results[1].startswith("[Guide, section 1]\n# Guide\nRestart with SIGUSR2.")
    assert "ops  Guide (1 section)" in results[2]
    assert results[3] == "ops (1 book)"
    assert "There are: ops" in results[4]
    assert "empty" in results[6] and "No book goes by 'guide'" in results[8]
    assert files_holding(agent_folder / "library", "SIGUSR2") == files_holding(agent_folder, "private words") == []
    assert (workspace / "guide.md").exists()


def test_a_changed_document_replaces_its_book(me, workspace):
    for text in ("Old wording.", "New wording."):
        (workspace / "a.txt").write_text(text)
        me("library", "add", "a.txt")
    assert [it["text"] for it in json.loads(me("library", "search", "wording", "--json").stdout)] == ["New wording."]
