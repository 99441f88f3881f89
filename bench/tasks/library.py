"""A lending library. The data and the tasks are model-written."""

from datetime import date, timedelta

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, column, get, search, table, total, where

MEMBERS = table(
    "id name joined",
    ("M14", "Alice Moreau", "2019-04-02"),
    ("M27", "Tomas Berg", "2021-11-19"),
    ("M31", "Priya Nair", "2023-06-08"),
    ("M46", "Owen Clarke", "2024-01-25"),
)
BOOKS = table(
    "id title author genre pages",
    ("B101", "The Salt Road", "Ines Calder", "history", 412),
    ("B102", "Winter Orchard", "Hugh Penn", "novel", 288),
    ("B103", "Glass Harbour", "Ines Calder", "novel", 356),
    ("B104", "Small Engines", "Rita Okafor", "science", 190),
    ("B105", "A Map of Bees", "Leo Sandor", "science", 244),
    ("B106", "Night Ferry", "Hugh Penn", "novel", 501),
)
LOANS = table(
    "id member_id book_id due status fine",
    ("L1", "M14", "B101", "2025-03-04", "overdue", 3.5),
    ("L2", "M14", "B104", "2025-03-27", "active", 0),
    ("L3", "M14", "B102", "2025-02-20", "overdue", 6.25),
    ("L4", "M27", "B106", "2025-03-22", "active", 0),
    ("L5", "M31", "B105", "2025-03-09", "overdue", 2.0),
)
TITLES = column(BOOKS, "title")


def find_member(name: str) -> list[dict]:
    """Search the library's members by name.

    Args:
        name: All or part of a member's name.
    """
    return search(MEMBERS, "name", name)


def get_member(member_id: str) -> dict:
    """Get a member's name and joining date.

    Args:
        member_id: The member's id.
    """
    return get(MEMBERS, member_id)


def search_books(title: str) -> list[dict]:
    """Search the catalogue by title.

    Args:
        title: All or part of a title.
    """
    return search(BOOKS, "title", title)


def get_book(book_id: str) -> dict:
    """Get a book's title, author, genre and page count.

    Args:
        book_id: The book's id.
    """
    return get(BOOKS, book_id)


def books_in_genre(genre: str) -> list[dict]:
    """List the books of a genre.

    Args:
        genre: One of history, novel or science.
    """
    return where(BOOKS, genre=genre)


def member_loans(member_id: str) -> list[dict]:
    """List a member's current loans, with due dates and fines.

    Args:
        member_id: The member's id.
    """
    return where(LOANS, member_id=get(MEMBERS, member_id)["id"])


def book_loans(book_id: str) -> list[dict]:
    """List the current loans of a book.

    Args:
        book_id: The book's id.
    """
    return where(LOANS, book_id=get(BOOKS, book_id)["id"])


def add_days(start: str, days: int) -> str:
    """Get the date a number of days after another.

    Args:
        start: A date, as YYYY-MM-DD.
        days: How many days to add.
    """
    return str(date.fromisoformat(start) + timedelta(days))


TOOLS = [
    find_member,
    get_member,
    search_books,
    get_book,
    books_in_genre,
    member_loans,
    book_loans,
    add_days,
    calculator,
]
TASKS = [
    Task("Who wrote Glass Harbour?", BOOKS["B103"]["author"], column(BOOKS, "author")),
    Task("How much does Alice Moreau owe in fines altogether?", total(member_loans("M14"), "fine")),
    Task(
        "What is the title of the book Tomas Berg has on loan?",
        BOOKS[member_loans("M27")[0]["book_id"]]["title"],
        TITLES,
    ),
    Task(
        "Who has borrowed A Map of Bees? Give me the name.",
        MEMBERS[book_loans("B105")[0]["member_id"]]["name"],
        column(MEMBERS, "name"),
    ),
    Task(
        "Which novels in the catalogue have more than 300 pages?",
        [b["title"] for b in books_in_genre("novel") if b["pages"] > 300],
        TITLES,
    ),
    Task(
        "How many more pages does The Salt Road have than Small Engines?",
        BOOKS["B101"]["pages"] - BOOKS["B104"]["pages"],
    ),
    Task(
        "If Tomas Berg's loan is extended by 14 days, when will it be due?",
        date.fromisoformat(LOANS["L4"]["due"]) + timedelta(14),
    ),
    Task("Which books does Owen Clarke have on loan?", NOTHING, TITLES),
    Task("Who wrote the play Romeo and Juliet?", "Shakespeare"),
    Task("What is Priya Nair's phone number?", UNANSWERABLE),
    Task(
        "¿Cuántas páginas tiene el libro que Priya Nair tiene prestado?",
        BOOKS[member_loans("M31")[0]["book_id"]]["pages"],
    ),
]
