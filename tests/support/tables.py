"""Tables saved in every format, and ways to ask the binary about them."""

import csv
import datetime
import io
import json
import zipfile
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import docx
import openpyxl
import xlwt
from fpdf import FPDF
from openpyxl.utils import get_column_letter, range_boundaries

from support.desk import Desk, write_library


@dataclass
class Styled:
    """A workbook's number, its format, and what a spreadsheet shows for the two."""

    value: float
    format: str
    shown: str


def percent(points):
    return Styled(round(points / 100, 6), "0.0%", f"{points:.1f}%")


@dataclass
class Sheet:
    """Rows and columns count from 1, and `merged` holds ranges such as "B1:C1"."""

    rows: list
    name: str = "Sheet1"
    merged: tuple = ()
    hidden_rows: tuple = ()
    hidden_columns: tuple = ()
    hidden: bool = False
    spans: dict = field(init=False)
    covered: set = field(init=False)

    def __post_init__(self):
        self.spans, self.covered = {}, set()
        for left, top, right, bottom in map(range_boundaries, self.merged):
            self.spans[top, left] = (bottom - top + 1, right - left + 1)
            self.covered |= {(y, x) for y in range(top, bottom + 1) for x in range(left, right + 1)}
        self.covered -= set(self.spans)

    @property
    def width(self):
        return max(map(len, self.rows))

    def lines(self):
        """Each row's number, and its cells with theirs, filled to the sheet's width."""
        for y, row in enumerate(self.rows, 1):
            yield y, list(enumerate([*row, *[None] * (self.width - len(row))], 1))

    def cells(self):
        return [(y, x, cell) for y, line in self.lines() for x, cell in line if cell is not None]

    def texts(self):
        return [[shown(cell) for _, cell in line] for _, line in self.lines()]


def shown(cell):
    return cell.shown if isinstance(cell, Styled) else "" if cell is None else str(cell)


def written(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def as_csv(sheet):
    file = io.StringIO()
    csv.writer(file).writerows(sheet.texts())
    return file.getvalue()


def as_json(sheet):
    header, *rows = sheet.rows
    return json.dumps([dict(zip(map(str, header), row, strict=True)) for row in rows], default=shown)


def as_markdown(sheet):
    header, *rows = sheet.texts()
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * sheet.width, *rows])


def as_html(sheet):
    markup = '<!doctype html><meta charset="utf-8"><table>'
    for y, line in sheet.lines():
        markup += "<tr>"
        for x, cell in line:
            if (y, x) not in sheet.covered:
                span = (
                    ' rowspan="{}" colspan="{}"'.format(*sheet.spans[y, x]) if (y, x) in sheet.spans else ""
                )
                markup += f"<td{span}>{escape(shown(cell))}</td>"
        markup += "</tr>\n"
    return markup + "</table>"


def as_docx(sheet, touch_up=lambda table: None):
    document = docx.Document()
    table = document.add_table(len(sheet.rows), sheet.width)
    for (y, x), (down, across) in sheet.spans.items():
        table.cell(y - 1, x - 1).merge(table.cell(y + down - 2, x + across - 2))
    for y, x, cell in sheet.cells():
        table.cell(y - 1, x - 1).text = shown(cell)
    touch_up(table)
    return written(document.save)


def as_pdf(sheet, ruled):
    """The table stands between two sentences, and its header is repeated on each page."""
    document = FPDF()
    document.set_font("Helvetica", size=11)
    document.add_page()
    document.cell(h=8, text="The committee met in the spring and agreed on what follows.")
    document.ln(16)
    align = ["LEFT", *["RIGHT"] * (sheet.width - 1)]
    with document.table(sheet.texts(), borders_layout="ALL" if ruled else "NONE", text_align=align):
        pass
    document.ln(12)
    document.cell(h=8, text="Questions may be put to the secretary.")
    return bytes(document.output())


def as_xlsx(*sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for sheet in sheets:
        page = workbook.create_sheet(sheet.name)
        page.sheet_state = "hidden" if sheet.hidden else "visible"
        for y, x, cell in sheet.cells():
            if isinstance(cell, Styled):
                page.cell(y, x, cell.value).number_format = cell.format
            else:
                page.cell(y, x, cell)
        for cells in sheet.merged:
            page.merge_cells(cells)
        for y in sheet.hidden_rows:
            page.row_dimensions[y].hidden = True
        for x in sheet.hidden_columns:
            page.column_dimensions[get_column_letter(x)].hidden = True
    return written(workbook.save)


def as_xls(*sheets):
    workbook = xlwt.Workbook(style_compression=2)
    for sheet in sheets:
        page = workbook.add_sheet(sheet.name)
        page.visibility = int(sheet.hidden)
        for y, x, cell in sheet.cells():
            if isinstance(cell, datetime.date):
                cell = Styled(cell, "yyyy-mm-dd", str(cell))
            value, form = (cell.value, cell.format) if isinstance(cell, Styled) else (cell, "General")
            page.write(y - 1, x - 1, value, xlwt.easyxf(num_format_str=form))
        for (y, x), (down, across) in sheet.spans.items():
            page.merge(y - 1, y + down - 2, x - 1, x + across - 2)
        for y in sheet.hidden_rows:
            page.row(y - 1).hidden = True
        for x in sheet.hidden_columns:
            page.col(x - 1).hidden = True
    return written(workbook.save)


ODF = "urn:oasis:names:tc:opendocument:xmlns"
ODS = "application/vnd.oasis.opendocument.spreadsheet"
ODS_STYLES = """<office:automatic-styles>
<number:percentage-style style:name="N1">
<number:number number:decimal-places="1" number:min-integer-digits="1"/><number:text>%</number:text>
</number:percentage-style>
<style:style style:name="share" style:family="table-cell" style:data-style-name="N1"/>
<style:style style:name="seen" style:family="table">
<style:table-properties table:display="true"/></style:style>
<style:style style:name="unseen" style:family="table">
<style:table-properties table:display="false"/></style:style>
</office:automatic-styles>""".replace("\n", "")


def ods_cell(cell, span):
    marks = ' table:number-rows-spanned="{}" table:number-columns-spanned="{}"'.format(*span) if span else ""
    value = cell.value if isinstance(cell, Styled) else cell
    if cell is None:
        return f"<table:table-cell{marks}/>"
    if isinstance(cell, Styled) and "%" in cell.format:
        marks += f' table:style-name="share" office:value-type="percentage" office:value="{value}"'
    elif isinstance(value, datetime.date):
        marks += f' office:value-type="date" office:date-value="{value}"'
    elif isinstance(value, str):
        marks += ' office:value-type="string"'
    else:
        marks += f' office:value-type="float" office:value="{value}"'
    return f"<table:table-cell{marks}><text:p>{escape(shown(cell), quote=False)}</text:p></table:table-cell>"


def as_ods(*sheets):
    """Laid out as LibreOffice does, with the empty rest of each row and sheet as one repeated cell."""
    collapse = ' table:visibility="collapse"'
    rest = '<table:table-cell table:number-columns-repeated="1000"/></table:table-row>'
    body = ""
    for sheet in sheets:
        style = "unseen" if sheet.hidden else "seen"
        body += f'<table:table table:name="{sheet.name}" table:style-name="{style}">'
        for x in range(1, sheet.width + 1):
            body += f"<table:table-column{collapse * (x in sheet.hidden_columns)}/>"
        for y, line in sheet.lines():
            body += f"<table:table-row{collapse * (y in sheet.hidden_rows)}>"
            for x, cell in line:
                covered = (y, x) in sheet.covered
                body += "<table:covered-table-cell/>" if covered else ods_cell(cell, sheet.spans.get((y, x)))
            body += rest
        body += f'<table:table-row table:number-rows-repeated="1048000">{rest}</table:table>'
    spaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text", "style"))
    declaration = '<?xml version="1.0" encoding="UTF-8"?>'
    parts = {
        "mimetype": ODS,
        "content.xml": (
            f'{declaration}<office:document-content {spaces} xmlns:number="{ODF}:datastyle:1.0" '
            f'office:version="1.2">{ODS_STYLES}<office:body><office:spreadsheet>{body}'
            "</office:spreadsheet></office:body></office:document-content>"
        ),
        "META-INF/manifest.xml": (
            f'{declaration}<manifest:manifest xmlns:manifest="{ODF}:manifest:1.0" manifest:version="1.2">'
            f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{ODS}"/>'
            '<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>'
            "</manifest:manifest>"
        ),
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


WRITERS = {
    "csv": as_csv,
    "xlsx": as_xlsx,
    "xls": as_xls,
    "ods": as_ods,
    "html": as_html,
    "docx": as_docx,
    "md": as_markdown,
    "json": as_json,
    "ruled pdf": lambda sheet: as_pdf(sheet, ruled=True),
    "unruled pdf": lambda sheet: as_pdf(sheet, ruled=False),
}


def saved(stem, form, *sheets):
    """One file by its name, from sheets or plain lists of rows."""
    sheets = [sheet if isinstance(sheet, Sheet) else Sheet(sheet) for sheet in sheets]
    return {f"{stem}.{form.split()[-1]}": WRITERS[form](*sheets)}


def rounded(rows):
    """Without the last bits of a float, which depend on the order of a sum."""
    return [[float(f"{cell:.12g}") if isinstance(cell, float) else cell for cell in row] for row in rows]


def names(table):
    return [column["name"] for column in table["columns"]]


def kinds(table):
    return [(column["type"], column["unit"]) for column in table["columns"]]


class Library:
    """Files, and `veduta query` on them."""

    def __init__(self, veduta, files):
        self.veduta = veduta
        self.path = write_library(veduta.folder / "library", files)

    def run(self, *sql):
        return self.veduta("query", *sql, "--library", self.path, "--json")

    def answer(self, *sql, code=0):
        done = self.run(*sql)
        assert done.returncode == code, f"{sql}\n{done.stdout[:2000]}\n{done.stderr}"
        return json.loads(done.stdout)

    def tables(self):
        return {table["name"]: table for table in self.answer()["tables"]}

    def rows(self, sql):
        return rounded(self.answer(sql)["rows"])

    def refusal(self, sql):
        done = self.run(sql)
        assert done.returncode == 2 and done.stderr.strip(), f"{sql[:200]}\n{done.stdout[:2000]}{done.stderr}"
        return done.stderr


class Analyst(Desk):
    """A run that the test drives, and that has read nothing yet."""

    def __init__(self, veduta, files, request="A chart"):
        self.veduta = veduta
        self.library = write_library(veduta.folder / "library", files)
        self.run = veduta.start(request, "--library", self.library, "--size", "640x480")

    def query(self, sql):
        [result] = self.must("query", sql=sql)["evidence"]
        return result

    def bind(self, sql, layout="bars", **more):
        return self.step("compose", title="Findings", layout=layout, data=self.query(sql)["id"], **more)

    def draw(self, sql, layout="bars", **more):
        return self.deliver(self.bind(sql, layout, **more))


def block(manifest):
    [image] = manifest["images"]
    [only] = image["blocks"]
    return only


def output(manifest, name):
    return Path(manifest["images"][0]["path"]).parent / name


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def drawn(manifest):
    """The rows of the block's data file, without its header."""
    with output(manifest, block(manifest)["data"]).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert all(len(row) == len(header) for row in rows)
    return rounded(map(number_or_text, row) for row in rows)
