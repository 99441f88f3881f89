import os
import random
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from fpdf import FPDF
from PIL import Image

from thinkact import Agent
from thinkact.core.errors import ToolError, UsageError
from thinkact.testing import ScriptedModel, call
from thinkact.tools import documents

TEXTS = {
    "a.txt": "Employees are reimbursed for travelling by train.",
    "b.txt": "Сотрудникам предоставляется ежегодный отпуск в двадцать восемь дней.",
    "c.txt": "Die Kündigungsfrist für Häuser in dieser Straße gilt auch für jeden Vertrag.",
    "d.txt": "办公室里不可以养猫。员工每年有十五天年假。",
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "thinkact" / "documents"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    for name, text in TEXTS.items():
        (tmp_path / "docs" / name).write_text(text, "utf-8")
    return tmp_path / "docs"


@pytest.fixture
def search(folder):
    return documents(folder)[0]


@pytest.fixture
def read(folder):
    return documents(folder)[1]


def write_pdf(path, *pages, password=None):
    """A page of None is a scan."""
    pdf = FPDF()
    pdf.set_font("helvetica", size=8)
    if password:
        pdf.set_encryption(owner_password=password, user_password=password)
    for text in pages:
        pdf.add_page()
        pdf.multi_cell(0, text=text) if text else pdf.image(Image.new("L", (9, 9)))
    pdf.output(path)


def test_an_agent_searches_and_reads_a_pdf_by_its_pages(folder):
    write_pdf(folder / "pump.pdf", "Welcome.", "The warranty lasts 26 months.")
    model = ScriptedModel(
        call("search_documents", query="How long is the warranty?"),
        call("read_document", name="pump.pdf, page 2"),
        "26 months",
    )
    tools = documents(folder)
    found, page = (s.observations[0].content for s in Agent(model, tools=tools).run("q").steps[:2])
    assert found.startswith("[pump.pdf, page 2] The warranty lasts 26 months.")
    assert page == "[pump.pdf, page 2 of 2]\nThe warranty lasts 26 months."
    assert all(tool.read_only for tool in tools)


@pytest.mark.parametrize(
    ("name", "queries"),
    [
        ("a.txt", ["reimbursement", "TRAINS"]),
        ("b.txt", ["отпуска", "сотрудник"]),
        ("c.txt", ["Haus", "STRASSE", "Frist", "Kündigung", "Kuendigungsfristen", "Mietvertrag"]),
        ("d.txt", ["猫", "年假有几天", "办公室"]),
    ],
)
def test_words_are_found_in_other_forms(search, name, queries):
    for query in queries:
        assert search(query).startswith(f"[{name}]"), query


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("b.txt", "cp1251"), ("b.txt", "utf-16"), ("c.txt", "cp1252"), ("d.txt", "gbk")],
)
def test_encodings(folder, read, name, encoding):
    (folder / name).write_text(TEXTS[name], encoding)
    assert read(name).endswith(f"]\n{TEXTS[name]}")


def test_html_and_word_keep_their_tables(folder, search):
    (folder / "p.HTML").write_text("<script>hidden</script><table><tr><td>Bolt<td>4 &euro;</table>")
    word = docx.Document()
    row = word.add_table(1, 2).rows[0]
    row.cells[0].text, row.cells[1].text = "Gasket", "17"
    word.save(folder / "w.docx")
    assert search("bolt") == "[p.HTML] Bolt 4 €"
    assert search("gasket") == "[w.docx] Gasket | 17"


def test_a_query_is_never_syntax(search):
    pieces = [*"\"'*^:(){}-+\0\ud800←", " NOT ", " AND ", "NEAR(", "keys:", " "]
    rng = random.Random(1)
    for _ in range(50):
        noise = "".join(rng.choices(pieces, k=6))
        assert "[a.txt]" in search(f"{noise} train {noise}")
    assert "The files are: a.txt; b.txt" in search("*")


def test_reading_on_gives_all_of_a_document(folder, read):
    rng = random.Random(2)
    text = "".join(rng.choices(["word ", "Я", "猫", ". ", "\n", "\n\n", "x" * 90], k=900))
    (folder / "long.md").write_text(text, "utf-8")
    write_pdf(folder / "long.pdf", "many words " * 500, "end")
    for name, whole in ("long.md", text), ("long.pdf", "many words " * 500 + "end"):
        seen, place = "", {"page": 1}
        while place:
            result = read(name, **place)
            assert len(result.encode()) < 3000
            seen += re.sub(r"\[.*\]", "", result)
            place = {key: int(n) for key, n in re.findall(r"(page|part)=(\d+)", result)}
        assert "".join(seen.split()) == "".join(whole.split())
    with pytest.raises(ToolError, match="last page is 2"):
        read("long.pdf", 10**30)


def test_names_are_forgiven_but_not_guessed(folder, read):
    for year in "2023", "2024":
        (folder / year).mkdir()
        (folder / year / "Tax_Plan.md").write_text(year)
    assert read("'2024\\tax plan'").endswith("\n2024")
    with pytest.raises(ToolError, match=r"Several.*2023/Tax_Plan.md; 2024/"):
        read("tax_plan.md")


def test_nothing_outside_or_hidden_is_read(folder, search, read):
    (folder / ".git").mkdir()
    for name in "../out.txt", ".env.txt", ".git/x.txt":
        (folder / name).write_text("swordfish")
    (folder / "link.txt").symlink_to(folder.parent / "out.txt")
    (folder / "up").symlink_to(folder.parent)
    assert search("swordfish").startswith("Nothing matches")
    outside = str(folder.parent / "out.txt")
    for name in "../out.txt", outside, "link.txt", "up/out.txt", ".env.txt", ".git/x.txt":
        with pytest.raises(ToolError):
            read(name)


def test_the_index_follows_the_folder(folder, search):
    assert "[a.txt]" in search("train")
    before = (folder / "a.txt").stat()
    (folder / "a.txt").write_text(TEXTS["a.txt"].replace("train", "plane"))
    os.utime(folder / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "b.txt").rename(folder / "e.txt")
    (folder / "d.txt").unlink()
    assert search("train 猫").startswith("Nothing matches")
    assert sorted(re.findall(r"\[(.*?)\]", search("plane отпуск"))) == ["a.txt", "e.txt"]


def write_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(51_000_000))


@pytest.mark.parametrize(
    ("name", "write", "reason"),
    [
        ("x.pdf", lambda path: path.write_bytes(b"%PDF-1.4 cut"), "damaged"),
        ("x.pdf", lambda path: write_pdf(path, "text", password="pw"), "encrypted"),
        ("x.pdf", lambda path: write_pdf(path, None), "scan"),
        ("x.pdf", lambda path: write_pdf(path, "text", None), "scanned on 1 of 2"),
        ("x.docx", lambda path: path.write_bytes(b"PK"), "damaged"),
        ("x.docx", write_bomb, "over 50 MB"),
        ("x.txt", lambda path: path.write_bytes(bytes(20_000_001)), "over 20 MB"),
        ("x.txt", lambda path: path.write_bytes(bytes(range(256)) * 9), "not text"),
        ("x.html", lambda path: path.write_text("<div>x" * 400), "deeply nested"),
        ("x.doc", lambda path: path.touch(), "not supported"),
    ],
)
def test_an_unreadable_file_is_named_and_stops_nothing(folder, search, name, write, reason):
    write(folder / name)
    found, remark = search("train").split("\n\n")
    assert found.startswith("[a.txt]")
    assert name in remark and reason in remark


@pytest.mark.skipif(sys.platform != "linux", reason="looks in the XDG cache")
def test_the_index_is_private_and_rebuilt_when_damaged(cache, search):
    expected = search("train")
    [index] = cache.glob("*.db")
    assert index.stat().st_mode & 0o077 == cache.stat().st_mode & 0o077 == 0
    index.write_bytes(b"rubbish" * 999)
    assert search("train") == expected


def test_threads_and_processes_share_an_index(folder, search):
    for number in range(100):
        (folder / f"{number}.md").write_text(f"note {number}")
    code = "import sys, thinkact.tools as t; print(t.documents(sys.argv[1])[0]('train'), end='')"
    command = [sys.executable, "-c", code, folder]
    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(subprocess.check_output, command, text=True) for _ in range(2)]
        jobs += [pool.submit(search, "train") for _ in range(4)]
    assert {job.result() for job in jobs} == {f"[a.txt] {TEXTS['a.txt']}"}


def test_one_file_and_missing_paths(folder, search):
    assert documents(folder / "a.txt")[0]("train отпуск") == f"[a.txt] {TEXTS['a.txt']}"
    shutil.rmtree(folder)
    with pytest.raises(UsageError, match="no folder or file"):
        documents(folder)
    run = Agent(ScriptedModel(call(search.name, query="x"), "gone"), tools=[search]).run("q")
    assert "cannot be indexed" in run.steps[0].observations[0].content
