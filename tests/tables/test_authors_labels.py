"""What a page calls its columns, and which of them it uses, when the page is someone else's."""

import pytest

PETS = ["Dog", "dog", "Dog", "Cat"]
HUTS = "Hut,Altitude (m),Built,Beds,Staffed,Pet\n" + "".join(
    f"Hut {chr(65 + n)},{900 + 37 * n},{1900 + 3 * n},{11 + n * 7 % 30},{n % 3 + 1},{PETS[n % 4]}\n"
    for n in range(20)
)


@pytest.fixture
def deliver(veduta):
    (veduta.folder / "huts.csv").write_text(HUTS)

    def manifest(request, sql, layout):
        run = veduta.start(request, "--library", "huts.csv")
        veduta.step(run, "query", sql=sql)
        veduta.step(run, "compose", layout=layout, title=request, data="q1")
        veduta.step(run, "finish", images=["i1"])
        return veduta.json("show", run, "--json")

    return manifest


@pytest.mark.parametrize(
    ("columns", "status"),
    [
        ('"Altitude (m)" AS hut_altitude, Built', "passed"),
        ('"Altitude (m)" AS HutAltitude, Built', "passed"),
        ('"Altitude (m)" AS Built, Built AS Altitude', "partial"),
        ('"Altitude (m)" AS "Climbers lost", Built', "unchecked"),
    ],
)
def test_a_columns_new_name_is_a_claim(deliver, columns, status):
    sql = f"SELECT Hut, {columns} FROM huts WHERE Hut IN ('Hut B', 'Hut C')"
    assert deliver("Altitude and built of Hut B and Hut C", sql, "comparison")["status"] == status


def test_a_third_number_with_few_values_colours_the_dots(deliver, veduta):
    deliver("Beds against altitude", 'SELECT "Altitude (m)", Beds, Staffed FROM huts', "scatter")
    [drawn] = veduta.folder.glob("veduta-out/*/data-1.csv")
    assert "Staffed" in drawn.read_text().split("\n")[0]


def test_a_short_word_in_two_cases_is_one_group(veduta):
    (veduta.folder / "huts.csv").write_text(HUTS)
    answer = veduta.json(
        "query", "SELECT Pet, COUNT(*) FROM huts GROUP BY 1", "--library", "huts.csv", "--json"
    )
    assert sorted(answer["rows"]) == [["Cat", 5], ["Dog", 15]]
