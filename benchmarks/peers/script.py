"""The episode that every client plays: four text searches, three picture searches and one inspection.

Each text search lists one page, which the client fetches and quotes. Each picture search lists three photos,
which it fetches and validates. The inspection shows each photo to the vision model, in a call of its own.
No query, page or photo comes twice, so no cache can answer.
"""

TEXT_SEARCHES = 4
PICTURE_SEARCHES = 3
PHOTOS_A_SEARCH = 3
PHOTOS = PICTURE_SEARCHES * PHOTOS_A_SEARCH
TURNS = TEXT_SEARCHES + PICTURE_SEARCHES + 1
REQUESTS = TURNS + 2 * TEXT_SEARCHES + PICTURE_SEARCHES + 2 * PHOTOS
QUESTION = "What does this photo show?"


def request(episode: int) -> str:
    return f"Research the towers of district-{episode} for a poster."


def query(episode: int, turn: int) -> str:
    return f"height of tower {episode} {turn}"


def call(episode: int, turn: int) -> tuple[str, dict[str, object]]:
    if turn == TURNS - 1:
        return "inspect", {"images": [f"i{n + 1}" for n in range(PHOTOS)], "question": QUESTION}
    return "search_text" if turn < TEXT_SEARCHES else "search_images", {"queries": [query(episode, turn)]}


def fact(episode: int, turn: int) -> str:
    return f"rises {1000 + episode * TURNS + turn} metres"


def serials(episode: int, turn: int) -> range:
    first = episode * PHOTOS + (turn - TEXT_SEARCHES) * PHOTOS_A_SEARCH
    return range(first, first + PHOTOS_A_SEARCH)


def caption(serial: int) -> str:
    return f"View {serial} of the tower"


def signs(episode: int, turn: int) -> list[str]:
    """Words that a search's observation holds only if the work was done."""
    if turn < TEXT_SEARCHES:
        return [fact(episode, turn)]
    return [*map(caption, serials(episode, turn)), "1024x768"]


def answer(serial: int) -> str:
    return f"It shows view {serial}."


def answers(episode: int) -> list[str]:
    return [answer(episode * PHOTOS + n) for n in range(PHOTOS)]
