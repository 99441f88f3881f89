"""A car hire firm. The data and the tasks are model-written."""

from datetime import date

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, column, days_between, get, search, table, total, where

BRANCHES = table(
    "code town manager",
    ("ABZ", "Aberdeen", "Fiona Kerr"),
    ("INV", "Inverness", "Tomasz Wolak"),
    ("DND", "Dundee", "Aisha Rahman"),
)
VEHICLES = table(
    "plate model category branch_code daily_rate next_service",
    ("SV21-KLM", "Corsa", "compact", "ABZ", 38.0, "2025-10-14"),
    ("SV22-RTX", "Transit", "van", "ABZ", 84.5, "2025-11-03"),
    ("SY20-BHN", "Octavia", "estate", "INV", 56.0, "2025-09-22"),
    ("SY23-WQA", "Vivaro", "van", "INV", 77.0, "2025-12-09"),
    ("SP22-JDE", "Yaris", "compact", "DND", 41.5, "2025-10-27"),
    ("SP19-FGU", "Passat", "estate", "DND", 61.0, "2025-11-18"),
    ("SV23-ZPC", "Sprinter", "van", "ABZ", 92.0, "2026-01-15"),
)
DRIVERS = table(
    "id name",
    ("drv_a81f", "Callum Baird"),
    ("drv_c27e", "Ngozi Eze"),
    ("drv_f903", "Helena Sousa"),
    ("drv_b4d6", "Peter Lindqvist"),
)
RENTALS = table(
    "reference driver_id plate pickup dropoff charge state",
    ("RA-3104", "drv_a81f", "SV21-KLM", "2025-07-02", "2025-07-06", 152.0, "returned"),
    ("RA-3117", "drv_c27e", "SY20-BHN", "2025-07-24", "2025-08-06", 728.0, "returned"),
    ("RA-3122", "drv_a81f", "SV22-RTX", "2025-07-28", "2025-07-31", 253.5, "returned"),
    ("RA-3135", "drv_f903", "SP22-JDE", "2025-08-11", "2025-08-16", 207.5, "returned"),
    ("RA-3148", "drv_b4d6", "SP19-FGU", "2025-08-25", "2025-09-04", 610.0, "active"),
    ("RA-3153", "drv_a81f", "SY23-WQA", "2025-09-12", "2025-09-14", 154.0, "reserved"),
)


def find_driver(name: str) -> list[dict]:
    """Look up registered drivers by full or partial name.

    Args:
        name: All or part of the driver's name.
    """
    return search(DRIVERS, "name", name)


def rentals_for_driver(driver_id: str, state: str | None = None) -> list[dict]:
    """List the rental agreements of a driver.

    Args:
        driver_id: The driver's id, such as drv_09ab.
        state: Optional filter: reserved, active or returned.
    """
    get(DRIVERS, driver_id)
    return where(RENTALS, driver_id=driver_id, state=state)


def rental_details(reference: str) -> dict:
    """Fetch a rental agreement.

    Args:
        reference: The agreement's reference, such as RA-1000.
    """
    return get(RENTALS, reference)


def vehicle_details(plate: str) -> dict:
    """Fetch a vehicle's model, home branch, daily rate and next service date.

    Args:
        plate: The registration plate.
    """
    return get(VEHICLES, plate)


def fleet(category: str | None = None, branch_code: str | None = None) -> list[dict]:
    """List the vehicles in the fleet.

    Args:
        category: Optional filter: compact, estate or van.
        branch_code: Optional filter: the three-letter code of the home branch.
    """
    return where(VEHICLES, category=category, branch_code=branch_code)


def branches() -> list[dict]:
    """List the branches with their codes and managers."""
    return list(BRANCHES.values())


def _vehicle_of(driver_id):
    (rental,) = rentals_for_driver(driver_id)
    return VEHICLES[rental["plate"]]


TOOLS = [
    find_driver,
    rentals_for_driver,
    rental_details,
    vehicle_details,
    fleet,
    branches,
    days_between,
    calculator,
]
TASKS = [
    Task(
        "Which model is our cheapest van per day?",
        min(fleet("van"), key=lambda vehicle: vehicle["daily_rate"])["model"],
        column(VEHICLES, "model"),
    ),
    Task(
        "When is the vehicle on agreement RA-3122 next due for a service?",
        date.fromisoformat(VEHICLES[RENTALS["RA-3122"]["plate"]]["next_service"]),
    ),
    Task(
        "How much was Callum Baird charged altogether for the rentals he has returned?",
        total(rentals_for_driver("drv_a81f", "returned"), "charge"),
    ),
    Task(
        "For how many days did Ngozi Eze hire her car?",
        days_between(RENTALS["RA-3117"]["pickup"], RENTALS["RA-3117"]["dropoff"]),
    ),
    Task(
        "Who manages the home branch of the car that Helena Sousa hired?",
        BRANCHES[_vehicle_of("drv_f903")["branch_code"]]["manager"],
        column(BRANCHES, "manager"),
    ),
    Task(
        "What would it cost to hire all of the Aberdeen branch's vans for 4 days?",
        4 * total(fleet("van", "ABZ"), "daily_rate"),
    ),
    Task("Which vans are based at the Dundee branch?", NOTHING, [v["model"] for v in fleet("van")]),
    Task("How many hours are there in two days?", 2 * 24),
    Task("What colour is the car with the plate SY20-BHN?", UNANSWERABLE),
    Task(
        "¿Qué modelo de coche ha alquilado Peter Lindqvist?",
        _vehicle_of("drv_b4d6")["model"],
        column(VEHICLES, "model"),
    ),
]
