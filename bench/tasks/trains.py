"""Train journeys and bookings. The data and the tasks are model-written."""

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, days_between, get, search, table, where

STATIONS = table(
    "id name",
    ("AVN", "Avonmouth"),
    ("KGB", "Kingsbridge"),
    ("MLF", "Millford"),
    ("STH", "Stonehaven"),
)
TRAINS = table(
    "id origin destination departs minutes fare",
    ("IC204", "AVN", "KGB", "07:15", 95, 38.5),
    ("RE318", "AVN", "KGB", "09:40", 140, 21.0),
    ("IC226", "AVN", "KGB", "17:05", 88, 44.0),
    ("RE452", "KGB", "MLF", "12:30", 52, 13.4),
    ("IC571", "MLF", "STH", "14:10", 165, 57.0),
)
SEATS = {"IC204": 14, "RE318": 63, "IC226": 0, "RE452": 37, "IC571": 29}
BOOKINGS = table(
    "reference passenger train_id travel_date tickets",
    ("QX7P", "Helen Frost", "IC571", "2025-10-12", 3),
    ("LM2D", "Ravi Shah", "RE452", "2025-10-03", 1),
    ("ZT9K", "Ravi Shah", "IC204", "2025-10-21", 2),
)
RAILCARDS = {"student": 30, "senior": 25, "family": 15}


def station_code(name: str) -> list[dict]:
    """Finds the code of a station.

    Args:
        name: Station name.
    """
    return search(STATIONS, "name", name)


def station_name(code: str) -> str:
    """Gives the name of a station.

    Args:
        code: Three-letter station code.
    """
    return get(STATIONS, code)["name"]


def find_trains(origin: str, destination: str) -> list[dict]:
    """Lists the direct trains between two stations, with times and fares.

    Args:
        origin: Three-letter code of the departure station.
        destination: Three-letter code of the arrival station.
    """
    return where(
        TRAINS, origin=get(STATIONS, origin)["id"], destination=get(STATIONS, destination)["id"]
    )


def train_info(train_id: str) -> dict:
    """Gives a train's route, departure time, duration and fare.

    Args:
        train_id: Train number.
    """
    return get(TRAINS, train_id)


def seats_left(train_id: str) -> int:
    """Gives the number of free seats on a train.

    Args:
        train_id: Train number.
    """
    return get(SEATS, train_id)


def find_bookings(passenger: str) -> list[dict]:
    """Lists a passenger's bookings.

    Args:
        passenger: Full name of the passenger.
    """
    return where(BOOKINGS, passenger=passenger)


def railcard_discount(card: str) -> int:
    """Gives a railcard's discount in percent.

    Args:
        card: student, senior or family.
    """
    return get(RAILCARDS, card.lower())


TOOLS = [
    station_code,
    station_name,
    find_trains,
    train_info,
    seats_left,
    find_bookings,
    railcard_discount,
    days_between,
    calculator,
]
TASKS = [
    Task("How many seats are left on train RE452?", SEATS["RE452"]),
    Task(
        "Which is the cheapest train from Avonmouth to Kingsbridge?",
        min(find_trains("AVN", "KGB"), key=lambda t: t["fare"])["id"],
        TRAINS,
    ),
    Task(
        "What is the name of the station Helen Frost is travelling to?",
        station_name(TRAINS[BOOKINGS["QX7P"]["train_id"]]["destination"]),
        ["Avonmouth", "Kingsbridge"],
    ),
    Task(
        "What do Helen Frost's tickets cost in total at the full fare?",
        BOOKINGS["QX7P"]["tickets"] * TRAINS["IC571"]["fare"],
    ),
    Task(
        "What is the fare on train IC226 with a student railcard?",
        TRAINS["IC226"]["fare"] * (1 - RAILCARDS["student"] / 100),
    ),
    Task(
        "How many days apart are Ravi Shah's two trips?",
        days_between(*(b["travel_date"] for b in find_bookings("Ravi Shah"))),
    ),
    Task(
        "How many seats are free on the slowest train from Avonmouth to Kingsbridge?",
        SEATS[max(find_trains("AVN", "KGB"), key=lambda t: t["minutes"])["id"]],
    ),
    Task("Which direct trains run from Stonehaven to Avonmouth?", NOTHING, TRAINS),
    Task("What is the capital of Italy?", "Rome"),
    Task("Which platform does train IC204 leave from?", UNANSWERABLE),
    Task(
        "Quanti minuti dura il viaggio in treno da Kingsbridge a Millford?",
        find_trains("KGB", "MLF")[0]["minutes"],
    ),
]
