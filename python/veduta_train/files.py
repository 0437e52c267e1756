import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from veduta_train.errors import WrongCall

Json = dict[str, Any]
# Beside a policy's weights: how it is to be prompted.
NOTES = "veduta.json"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, value: Any) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    draft.replace(path)


def open_text(path: Path) -> TextIO:
    """UTF-8, or the UTF-16 that Windows tools write."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)))


def read_text(path: Path) -> str:
    try:
        with open_text(path) as file:
            return file.read()
    except UnicodeError:
        raise WrongCall(f"{path} is not Unicode text; save it again as UTF-8") from None


def read_lines(path: Path) -> Iterator[Json]:
    with open_text(path) as file:
        try:
            for number, line in enumerate(file, 1):
                place = f"{path}, line {number}"
                if line.strip():
                    yield json.loads(line)
        except json.JSONDecodeError as cause:
            raise WrongCall(f"{place} is not JSON ({cause.msg}); put one object on each line") from None
        except UnicodeError:
            raise WrongCall(f"{path} is not Unicode text; save it again as UTF-8") from None


def write_lines(path: Path, rows: Iterable[Json]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def notes_of(model: Path) -> Json:
    """A model from elsewhere has none."""
    notes: Json = read_json(model / NOTES) if (model / NOTES).exists() else {}
    return notes
