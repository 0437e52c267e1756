"""The description itself. `Served` checks every answer in the other files against it."""

from openapi_spec_validator import validate
from support.easel import SIZE
from support.served import MOONS, SHEET, description, schema_for


def undescribed(value, schema, place=""):
    if "$ref" in schema:
        schema = description()["components"]["schemas"][schema["$ref"].rsplit("/", 1)[1]]
    if isinstance(value, list):
        for entry in value:
            yield from undescribed(entry, schema.get("items", {}), f"{place}[]")
    elif isinstance(value, dict) and "properties" in schema:
        for name, entry in value.items():
            if name in schema["properties"]:
                yield from undescribed(entry, schema["properties"][name], f"{place}.{name}")
            else:
                yield f"{place}.{name}"


def test_the_served_description_is_valid(plain):
    served = plain.get("/api/openapi.json").json()
    validate(served)
    assert served == description()


def test_every_field_of_an_answer_is_described(server, plain):
    answers = [
        server.post("/v1/images/generations", json={"prompt": "a fox", "size": SIZE}),
        plain.get(f"/api/runs/{plain.make(MOONS, size=SHEET, example=True)['run']}"),
        *map(server.get, ["/api/config", "/api/runs", "/v1/models"]),
    ]
    assert {field for answer in answers for field in undescribed(answer.json(), schema_for(answer))} == set()
