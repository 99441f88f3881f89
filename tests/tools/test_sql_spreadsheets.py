"""Spreadsheets as people save them."""

import datetime

import openpyxl
import pytest

from thinkact import Agent
from thinkact.testing import ScriptedModel, call
from thinkact.tools import sql

PLAIN = "city,sales\nKöln,1200.5\nZürich,30\n"
GERMAN = "city;sales\r\nKöln;1.200,50\r\nZürich;30,00\r\n"
FORMS = {
    "semicolons_and_decimal_commas": GERMAN.encode(),
    "tabs": PLAIN.replace(",", "\t").encode(),
    "sep_line": ("sep=:\n" + PLAIN.replace(",", ":")).encode(),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf16": GERMAN.encode("utf-16"),
    "cp1252": GERMAN.encode("cp1252"),
    "thousands": PLAIN.replace("1200.5", '"1,200.50"').encode(),
    "spaces": GERMAN.replace("1.2", "1\u00a02").encode(),
    "currency": GERMAN.replace("0\r", "0 €\r").encode("cp1252"),
    "percent": PLAIN.replace("5\n", "5%\n").replace("30", "30%").encode(),
    "empty_rows_and_columns": "\n,city,,sales,\n,Köln,,1200.5,\n,,,,\n\n,Zürich,,30,\n".encode(),
    "title": f"Sales report;\n\n{GERMAN}".encode(),
    "title_with_comma": f"Sales, by city\n{GERMAN}".encode(),
    "total_and_remark": f"{PLAIN}Total,1230.5\n\nSource: our books\n".encode(),
}


def ask(tool, query):
    model = ScriptedModel(call("sql", query=query), "done")
    return Agent(model, tools=[tool]).run("q").steps[0].observations[0].content


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "t.csv").write_text(text, encoding)
        return sql(tmp_path / "t.csv")

    return read


def test_every_form_gives_the_same_table(tmp_path):
    for name, data in FORMS.items():
        (tmp_path / f"{name}.csv").write_bytes(data)
    query = " UNION ALL ".join(f"SELECT '{name}', sales + 0, * FROM {name}" for name in FORMS)
    lines = ask(sql(tmp_path), query).splitlines()
    rows = "1200.5|Köln|1200.5", "30|Zürich|30"
    expected = [f"{name}|{row}" for name in FORMS for row in rows]
    assert [line for line in lines[1:] if not line.startswith("Note")] == expected
    assert "left out: 'Total | 1230.5'" in lines[-1]


def test_cyrillic_from_windows(read):
    tool = read("город;сумма\nМосква;10,5\nКазань;20\nИтого;30,5\n", "cp1251")
    assert ask(tool, "SELECT max(город) a, sum(сумма) b FROM t").startswith("a|b\nМосква|30.5\n")


def test_odd_headers_ids_and_missing_values(read):
    tool = read("id,n,n,,country\n007,1,N/A,x,NA\n012,-,(2),y,DE\n")
    assert ask(tool, "FROM t") == "id|n|n_2|column4|country\n007|1|NULL|x|NA\n012|NULL|-2|y|DE"


@pytest.mark.parametrize(
    "day", ["2024-03-25", "25.03.2024", "3/25/24", "25/03/2024", "25-Mar-24", '"March 25, 2024"']
)
def test_date_spellings(read, day):
    assert "day DATE [e.g. 2024-03-25]" in read(f"n,day\n1,{day}\n").summary


@pytest.mark.parametrize("value", ["01/02/2024", "1.234"])
def test_the_model_and_the_user_hear_of_an_ambiguous_value(read, caplog, value):
    tool = read(f"name;x\nAnn;{value}\n")
    for text in tool.summary, ask(tool, "SELECT x FROM t"), caplog.text:
        assert "column 'x' is ambiguous" in text and value in text


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("a,b\nx,1\ny,2\nz,4\n,7\n", "left out as a total"),
        ("a,b\nx,1\ny,2\nz,4\nYhteensä,7\n", "may be a total, but was kept"),
        ("a,b\nx,1\ny,2\nTotal sales,3\n", "left out as a total"),
        ("a,b\n-,kg\nx,1\n", "the units '- | kg'"),
        ("a,date\nx,45376\n", "Excel's day numbers"),
        ("a,b\nx,1.5-\ny,２\n", "[e.g. -1.5 | 2]"),
        ("firm,b\nShell,1\nTotal,2\nBP,4\n", "'Total | 2' was kept"),
        ("a,b\nx,$1\ny,€2\n", "mixes $ and €"),
        ("a,b\nx,1\ny,2\nz,soon\n", "holds 'soon'"),
        ("x,1\ny,2\n", "no header"),
    ],
)
def test_nothing_doubtful_passes_silently(read, text, told):
    assert told in read(text).summary


def test_every_sheet_is_a_table(tmp_path):
    book = openpyxl.Workbook()  # its first sheet stays empty
    sheets = {
        "Orders": [["Report"], [], ["id", "kg", "day"], [1, 1.234, datetime.date(2024, 2, 1)]],
        "Our people": [["id", "zip"], [1, "01067"], [2]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Our people"].merge_cells("B2:B3")
    book.save(tmp_path / "book.xlsx")
    tool = sql(tmp_path / "book.xlsx")
    assert ask(tool, 'SELECT zip FROM "Our people" WHERE id = 2') == "zip\n01067"
    found = ask(tool, 'FROM orders JOIN "Our people" USING (id)')
    assert found == "id|kg|day|zip\n1|1.234|2024-02-01|01067"


def test_addresses_are_not_read_as_amounts(read):
    tool = read("host;ip\na;192.168.100.200\nb;172.160.101.254\n")
    assert "192.168.100.200" in ask(tool, "SELECT ip FROM t")


def test_notes_come_with_a_table_under_either_name_and_with_no_other(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Q1"
    for row in ["city", "sales"], ["Bonn", 1], ["Ulm", 2], ["Total", 3]:
        book.active.append(row)
    book.save(tmp_path / "order.xlsx")
    (tmp_path / "borders.csv").write_text("n\n1\n")
    tool = sql(tmp_path)
    assert "left out" in ask(tool, 'FROM "order"')
    assert "left out" in ask(tool, "FROM q1")
    assert ask(tool, "FROM borders") == "n\n1"


def test_a_wide_sheet_keeps_its_named_columns_and_drops_its_empty_ones(read):
    names, values = (",".join(f"{start}{n}" for n in range(100)) for start in ("q", ""))
    tool = read(f"{names},blank{',' * 50}\n{values}{',' * 51}\n")
    query = "SELECT q99 + 1 AS n, (SELECT count(*) FROM (DESCRIBE t)) AS width FROM t"
    assert ask(tool, query) == "n|width\n100|101"
