"""Pages and guides in each format, and a library that holds bad files or changes."""

import io
import json

import pytest
from docx import Document
from fpdf import FPDF
from support.research import SMALL, ask, colours, pdf, sheet, shown, swatch, write

COMPARE = "Compare Grey heron and Little egret: wingspan and weight"
BIRDS = {"Grey heron": ["185 cm", "1.5 kg"], "Little egret": ["95 cm", "450 g"]}


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def word_page(name, wingspan, weight):
    document = Document()
    document.add_heading(name, 0)
    # Word splits a line into runs wherever its formatting or spelling state changes.
    line = document.add_paragraph(style="List Bullet")
    for piece in ("Wing", "span:", "\t", wingspan):
        line.add_run(piece)
    document.add_paragraph(f"Weight: {weight}")
    return saved(document)


def word_fact_box(name, wingspan, weight):
    document = Document()
    document.add_paragraph().add_run(name).bold = True
    table = document.add_table(0, 2)
    for key, value in [("Wingspan", wingspan), ("Weight", weight)]:
        cells = table.add_row().cells
        cells[0].text, cells[1].text = key, value
    return saved(document)


PAGES = {
    "bold keys.md": "# {}\n\n**Wingspan:** {}  \n**Weight**: {}\n".format,
    "front matter.md": "---\ntitle: {}\nwingspan: {}\nweight: '{}'\n---\nA wader.\n".format,
    "fact box.md": "# {}\n\n| | |\n|-|-|\n| Wingspan | {} |\n| Weight | {} |\n".format,
    "notes.txt": "{}\r\n\r\nWingspan: {}\r\nWeight: {}\r\n".format,
    "definitions.html": "<nav>Weight: 9 g</nav><h1>{}</h1><dl><dt>Wingspan<dd>{}<dt>Weight<dd>{}</dl>".format,
    "infobox.html": "<title>{}</title><table><tr><th>Wingspan<td>{}<tr><th>Weight<td>{}</table>".format,
    "object.json": lambda name, span, weight: json.dumps({"name": name, "wingspan": span, "weight": weight}),
    "page.pdf": lambda name, span, weight: pdf([name, "", f"Wingspan: {span}"], [f"Weight: {weight}"]),
    "page.docx": word_page,
    "fact box.docx": word_fact_box,
}


@pytest.mark.parametrize("form", PAGES)
def test_a_page_is_about_its_title(veduta, library, form):
    for number, (name, facts) in enumerate(BIRDS.items()):
        write(library / f"doc{number}.{form.rsplit('.')[-1]}", PAGES[form](name, *facts))
    assert sheet(veduta, library, COMPARE) == BIRDS


def test_a_word_guide_has_a_subject_and_a_picture_under_each_heading(veduta, library):
    document = Document()
    document.add_heading("Waders", 0)
    for (name, (wingspan, weight)), colour in zip(BIRDS.items(), ["red", "blue"], strict=True):
        document.add_heading(name, 1)
        document.add_picture(io.BytesIO(swatch(colour)))
        document.add_paragraph(f"Wingspan: {wingspan}\nWeight: {weight}")
    write(library / "guide.docx", saved(document))
    assert sheet(veduta, library, COMPARE) == BIRDS
    assert colours(ask(veduta, "search_images", "--library", library, queries=["Little egret"])) == [
        (0, 0, 255)
    ]


def test_a_word_table_has_a_subject_in_each_row(veduta, library):
    document = Document()
    table = document.add_table(0, 3)
    for row in [["Bird", "Wingspan", "Weight"], *([name, *facts] for name, facts in BIRDS.items())]:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    write(library / "birds.docx", saved(document))
    assert sheet(veduta, library, COMPARE) == BIRDS


def test_a_pdf_guide_has_a_subject_on_each_page(veduta, library):
    pages = [[name, f"Wingspan: {span}", f"Weight: {weight}"] for name, (span, weight) in BIRDS.items()]
    write(library / "guide.pdf", pdf(["Waders", "", "A guide to the birds of the marsh."], *pages))
    assert sheet(veduta, library, COMPARE) == BIRDS


def test_a_subject_is_found_by_another_name_that_its_page_gives(veduta, library):
    write(library / "a.md", "# Grey heron\n\n- Scientific name: Ardea cinerea\n- Wingspan: 185 cm\n")
    write(library / "b.md", "# Little egret (白鹭)\n\n- Wingspan: 95 cm\n")
    values = sheet(veduta, library, "Compare Ardea cinerea and 白鹭: wingspan")
    assert list(values.values()) == [["185 cm"], ["95 cm"]]


def locked_pdf():
    document = FPDF()
    document.set_encryption(owner_password="owner", user_password="user")
    document.add_page()
    return bytes(document.output())


def test_each_unreadable_file_is_named_on_every_run_and_the_rest_are_indexed(veduta, library):
    unreadable = {
        "cut.pdf": (pdf(["Bittern"])[:300], "damaged"),
        "scan.pdf": (pdf([]), "OCR"),
        "locked.pdf": (locked_pdf(), "locked"),
        "cut.docx": (word_page("Bittern", "1 m", "1 kg")[:900], "damaged"),
        "empty.xlsx": (b"", "damaged"),
        "old.doc": (b"\xd0\xcf\x11\xe0", "DOCX"),
        "comma.json": ('[{"name": "Bittern",\n}]', "line 2"),
        "ragged.csv": ("Name,Pairs\nBittern,12\nCrane,1,200\nStork,3\n", "line 3"),
        "picture.csv": (swatch("red"), "not text"),
    }
    for name, (content, _) in unreadable.items():
        write(library / name, content)
    # Office and macOS leave these behind, and nobody needs to hear of them.
    write(library / "~$guide.docx", b"\0lock")
    write(library / "._birds.csv", b"\0fork")
    write(library / "birds.csv", "Name,Wingspan,Weight\nGrey heron,185 cm,1.5 kg\nLittle egret,95 cm,450 g\n")
    for _ in range(2):
        done = veduta("make", COMPARE, "--library", library, "--json", *SMALL)
        assert (done.returncode, shown(json.loads(done.stdout))) == (0, BIRDS)
        warnings = {line.split()[1]: line for line in done.stderr.split("\n") if "was skipped" in line}
        assert warnings.keys() == unreadable.keys()
        for name, (_, advice) in unreadable.items():
            assert advice in warnings[name]
        assert "panicked" not in done.stderr


def test_the_index_follows_files_that_change_or_go(veduta, library):
    for name, facts in BIRDS.items():
        write(library / f"{name}.txt", PAGES["notes.txt"](name, *facts))
    assert sheet(veduta, library, COMPARE) == BIRDS
    write(library / "Grey heron.txt", PAGES["notes.txt"]("Grey heron", "190 cm", "1.5 kg"))
    (library / "Little egret.txt").unlink()
    assert sheet(veduta, library, COMPARE) == {"Grey heron": ["190 cm", "1.5 kg"]}


TIES = {
    "column": ("birds.csv", "Name,Photo,Weight\nGrey heron,img/7.png,1 kg\nEgret,img/8.png,2 kg", "7.png"),
    "windows path": ("birds.csv", "Name,Photo,Weight\nGrey heron,IMG\\7.PNG,1 kg\nEgret,,2 kg", "7.png"),
    "link": ("notes/heron.md", "# Grey heron\n\n![](../img/plate%207.png)\n", "plate 7.png"),
    "obsidian embed": ("notes/heron.md", "# Grey heron\n\n![[plate 7.png]]\n", "plate 7.png"),
    "file name": ("heron.md", "# Grey heron\n\nA wader.\n", "grey_heron.png"),
}


@pytest.mark.parametrize(("name", "text", "picture"), TIES.values(), ids=TIES)
def test_a_picture_is_tied_to_its_subject(veduta, library, name, text, picture):
    write(library / name, text)
    write(library / "img" / picture, swatch("blue"))
    write(library / "img" / "8.png", swatch("red"))
    answer = ask(veduta, "search_images", "--library", library, queries=["Grey heron"])
    assert colours(answer) == [(0, 0, 255)]
    assert "of Grey heron" in answer["observation"]
