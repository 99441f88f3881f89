"""Flats to let. The data and the tasks are model-written."""

from datetime import date

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, days_between, get, search, table, total, where

BUILDINGS = table("id name", (31, "Cedar Court"), (32, "Harbor View"), (33, "Maple House"))
UNITS = table(
    "id building_id bedrooms area_m2 rent status",
    ("U410", 31, 1, 44, 820, "let"),
    ("U411", 31, 2, 68, 1150, "vacant"),
    ("U412", 31, 3, 91, 1490, "let"),
    ("U520", 32, 2, 75, 1380, "let"),
    ("U521", 32, 1, 50, 960, "vacant"),
    ("U522", 32, 3, 104, 1825, "vacant"),
    ("U630", 33, 2, 62, 1040, "let"),
)
TENANTS = table(
    "id name",
    ("T7", "Ivan Petrov"),
    ("T8", "Chloe Martin"),
    ("T9", "Amir Haddad"),
    ("T10", "Beth Lowell"),
)
LEASES = table(
    "tenant_id unit_id start end deposit",
    ("T7", "U410", "2024-09-01", "2025-08-31", 1640),
    ("T8", "U520", "2025-02-15", "2026-02-14", 2760),
    ("T9", "U412", "2024-06-10", "2026-06-09", 2235),
    ("T10", "U630", "2025-01-05", "2025-12-20", 1560),
)
REPAIRS = table(
    "id unit_id issue reported cost",
    ("R1", "U520", "boiler", "2025-03-11", 340),
    ("R2", "U520", "window", "2025-04-22", 95),
    ("R3", "U410", "tap", "2024-10-17", 60),
)


def search_buildings(name: str) -> list[dict]:
    """Search buildings by name.

    Args:
        name: Part of the building's name.
    """
    return search(BUILDINGS, "name", name)


def list_units(building_id: int, status: str | None = None) -> list[dict]:
    """List the flats in a building.

    Args:
        building_id: Building id.
        status: "let" or "vacant". All flats if omitted.
    """
    return where(UNITS, building_id=building_id, status=status)


def get_unit(unit_id: str) -> dict:
    """Get a flat's bedrooms, area and monthly rent.

    Args:
        unit_id: Unit id.
    """
    return get(UNITS, unit_id)


def search_tenants(name: str) -> list[dict]:
    """Search tenants by name.

    Args:
        name: Part of the tenant's name.
    """
    return search(TENANTS, "name", name)


def get_lease(tenant_id: str) -> dict:
    """Get a tenant's lease: the unit, start and end dates, and deposit.

    Args:
        tenant_id: Tenant id.
    """
    return get(LEASES, tenant_id)


def list_repairs(unit_id: str) -> list[dict]:
    """List the repairs reported for a flat.

    Args:
        unit_id: Unit id.
    """
    return where(REPAIRS, unit_id=get(UNITS, unit_id)["id"])


TOOLS = [
    search_buildings,
    list_units,
    get_unit,
    search_tenants,
    get_lease,
    list_repairs,
    days_between,
    calculator,
]
TASKS = [
    Task("How large is flat U412, in square metres?", UNITS["U412"]["area_m2"]),
    Task("When does Chloe Martin's lease end?", date.fromisoformat(LEASES["T8"]["end"])),
    Task(
        "Which vacant flat in Harbor View has the lowest rent?",
        min(list_units(32, "vacant"), key=lambda u: u["rent"])["id"],
        UNITS,
    ),
    Task(
        "How much monthly rent do the let flats in Cedar Court bring in together?",
        total(list_units(31, "let"), "rent"),
    ),
    Task(
        "What have the repairs to Chloe Martin's flat cost in total?",
        total(list_repairs(LEASES["T8"]["unit_id"]), "cost"),
    ),
    Task(
        "How many days after Ivan Petrov's lease began was the repair in his flat reported?",
        days_between(LEASES["T7"]["start"], REPAIRS["R3"]["reported"]),
    ),
    Task(
        "How much larger is Amir Haddad's deposit than Beth Lowell's?",
        LEASES["T9"]["deposit"] - LEASES["T10"]["deposit"],
    ),
    Task("Which flats are vacant in Maple House?", NOTHING),
    Task("Which month comes after March?", "April"),
    Task("In what year was Cedar Court built?", UNANSWERABLE),
    Task("Hoeveel huur betaalt Beth Lowell per maand?", UNITS[LEASES["T10"]["unit_id"]]["rent"]),
]
