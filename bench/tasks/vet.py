"""A veterinary practice. The data and the tasks are model-written."""

from datetime import date, timedelta

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, column, get, search, table, total, where

OWNERS = table("id name", ("O21", "Greta Lind"), ("O22", "Paul Mensah"), ("O23", "Nora Quinn"))
PETS = table(
    "id name owner_id species weight_kg",
    ("P61", "Biscuit", "O21", "dog", 18.4),
    ("P62", "Mochi", "O21", "cat", 4.2),
    ("P63", "Rufus", "O22", "dog", 31.0),
    ("P64", "Clover", "O23", "rabbit", 1.9),
    ("P65", "Juno", "O21", "dog", 9.5),
)
VISITS = table(
    "id pet_id date reason vet_id cost",
    ("V1", "P61", "2025-01-14", "vaccination", "D1", 48.0),
    ("V2", "P61", "2025-04-03", "dental", "D2", 215.5),
    ("V3", "P63", "2025-02-26", "vaccination", "D1", 52.0),
    ("V4", "P62", "2025-03-18", "checkup", "D3", 36.0),
    ("V5", "P63", "2025-05-07", "x-ray", "D2", 129.0),
)
VETS = table("id name", ("D1", "Dr Halloran"), ("D2", "Dr Iqbal"), ("D3", "Dr Novak"))
DOSES = {"carprofen": 4.0, "amoxicillin": 12.5}
NAMES = column(PETS, "name")


def lookup_owner(name: str) -> list[dict]:
    """Find pet owners by name.

    Args:
        name: The owner's name, or part of it.
    """
    return search(OWNERS, "name", name)


def lookup_pet(name: str) -> list[dict]:
    """Find pets by name.

    Args:
        name: The pet's name.
    """
    return search(PETS, "name", name)


def pet_record(pet_id: str) -> dict:
    """Fetch a pet's species, weight and owner id.

    Args:
        pet_id: The id of the pet.
    """
    return get(PETS, pet_id)


def pets_of_owner(owner_id: str) -> list[dict]:
    """Fetch all of an owner's pets.

    Args:
        owner_id: The id of the owner.
    """
    return where(PETS, owner_id=get(OWNERS, owner_id)["id"])


def visit_history(pet_id: str) -> list[dict]:
    """Fetch a pet's visits with their date, reason, vet and cost.

    Args:
        pet_id: The id of the pet.
    """
    return where(VISITS, pet_id=get(PETS, pet_id)["id"])


def vet_name(vet_id: str) -> str:
    """Fetch the name of a vet.

    Args:
        vet_id: The id of the vet.
    """
    return get(VETS, vet_id)["name"]


def dose_per_kg(drug: str) -> float:
    """Fetch a drug's dose in milligrams per kilogram of body weight.

    Args:
        drug: The name of the drug.
    """
    return get(DOSES, drug.lower())


def add_days(start: str, days: int) -> str:
    """Get the date a number of days after another.

    Args:
        start: A date, as YYYY-MM-DD.
        days: How many days to add.
    """
    return str(date.fromisoformat(start) + timedelta(days))


TOOLS = [
    lookup_owner,
    lookup_pet,
    pet_record,
    pets_of_owner,
    visit_history,
    vet_name,
    dose_per_kg,
    add_days,
    calculator,
]
TASKS = [
    Task("What is the dose of amoxicillin per kilogram?", DOSES["amoxicillin"]),
    Task(
        "What are the names of Greta Lind's dogs?",
        [p["name"] for p in where(PETS, owner_id="O21", species="dog")],
        NAMES,
    ),
    Task("How much have Biscuit's visits cost in all?", total(visit_history("P61"), "cost")),
    Task(
        "What is the name of the vet who saw Mochi?",
        vet_name(visit_history("P62")[0]["vet_id"]).split()[-1],
        ["Halloran", "Iqbal"],
    ),
    Task(
        "How many milligrams of carprofen should Rufus get for his weight?",
        PETS["P63"]["weight_kg"] * DOSES["carprofen"],
    ),
    Task(
        "Rufus needs a booster 90 days after his vaccination. On what date is that?",
        date.fromisoformat(VISITS["V3"]["date"]) + timedelta(90),
    ),
    Task(
        "By how many kilograms is Biscuit heavier than Juno?",
        PETS["P61"]["weight_kg"] - PETS["P65"]["weight_kg"],
    ),
    Task("What visits has Clover had?", NOTHING),
    Task("How many legs does a spider have?", 8),
    Task("What is Mochi's microchip number?", UNANSWERABLE),
    Task(
        "Como se chama o animal de estimação de Nora Quinn?", pets_of_owner("O23")[0]["name"], NAMES
    ),
]
