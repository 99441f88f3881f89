"""A design agency. The data and the tasks are model-written."""

from datetime import date
from typing import Literal

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, column, days_between, get, table, total, where

STAFF = table(
    "staff_no full_name role hourly_rate",
    (14, "Imogen Clarke", "designer", 85),
    (27, "Rafael Duarte", "developer", 110),
    (33, "Mei Chen", "copywriter", 70),
    (46, "Jonas Becker", "developer", 95),
)
PROJECTS = table(
    "key title client lead deadline",
    ("brw-site", "Website Rebuild", "Brightwater", 27, "2025-06-27"),
    ("brw-logo", "Logo Refresh", "Brightwater", 14, "2025-04-18"),
    ("okh-app", "Booking App", "Oakhaven", 46, "2025-08-08"),
    ("vlm-report", "Annual Report", "Velmont", 33, "2025-05-16"),
)
TIME_ENTRIES = table(
    "entry project_key staff_no day hours billable",
    (1, "brw-site", 27, "2025-03-03", 7.5, True),
    (2, "brw-logo", 14, "2025-03-04", 5.0, True),
    (3, "brw-site", 14, "2025-03-05", 3.25, True),
    (4, "okh-app", 46, "2025-03-06", 8.0, True),
    (5, "brw-site", 27, "2025-03-10", 2.0, False),
    (6, "vlm-report", 33, "2025-03-11", 4.5, True),
    (7, "okh-app", 46, "2025-03-12", 6.5, True),
    (8, "okh-app", 33, "2025-03-13", 1.5, True),
    (9, "brw-site", 27, "2025-03-17", 6.0, True),
)
INVOICES = table(
    "number client project_key amount issued paid_on status",
    ("2025/041", "Brightwater", "brw-logo", 1850.0, "2025-01-20", "2025-02-26", "paid"),
    ("2025/047", "Oakhaven", "okh-app", 4200.0, "2025-02-03", None, "overdue"),
    ("2025/052", "Brightwater", "brw-site", 3675.5, "2025-02-10", None, "overdue"),
    ("2025/058", "Velmont", "vlm-report", 960.0, "2025-02-24", "2025-03-07", "paid"),
    ("2025/066", "Oakhaven", "okh-app", 2310.0, "2025-03-18", None, "open"),
)


def staff_directory() -> list[dict]:
    """Everyone at the agency, with staff number, role and hourly rate."""
    return list(STAFF.values())


def projects_list(client: str | None = None) -> list[dict]:
    """The key, title and client of each project.

    Args:
        client: Restrict to the client with this name.
    """
    found = where(PROJECTS, client=client)
    return [{field: project[field] for field in ("key", "title", "client")} for project in found]


def projects_get(key: str) -> dict:
    """One project, with its deadline and the staff number of its lead.

    Args:
        key: Project key, e.g. "abc-shop".
    """
    return get(PROJECTS, key)


def timesheets_query(project_key: str | None = None, staff_no: int | None = None) -> dict:
    """Logged time entries and their count. Filters can be combined.

    Args:
        project_key: Restrict to this project.
        staff_no: Restrict to this member of staff.
    """
    entries = where(TIME_ENTRIES, project_key=project_key, staff_no=staff_no)
    return {"count": len(entries), "entries": entries}


def invoices_list(
    client: str | None = None, status: Literal["open", "overdue", "paid"] | None = None
) -> list[dict]:
    """Issued invoices, oldest first.

    Args:
        client: Restrict to the client with this name.
        status: Restrict to this payment status.
    """
    return where(INVOICES, client=client, status=status)


def invoices_get(number: str) -> dict:
    """One invoice.

    Args:
        number: Invoice number, e.g. "2024/007".
    """
    return get(INVOICES, number)


REMINDERS_SENT: list[str] = []  # no task needs a reminder


def invoices_send_reminder(number: str) -> str:
    """Email the client a payment reminder. This cannot be undone.

    Args:
        number: Number of the invoice to chase.
    """
    client = get(INVOICES, number)["client"]
    REMINDERS_SENT.append(number)
    return f"Reminder sent to {client}."


TOOLS = [
    staff_directory,
    projects_list,
    projects_get,
    timesheets_query,
    invoices_list,
    invoices_get,
    invoices_send_reminder,
    days_between,
    calculator,
]
TASKS = [
    Task(
        "Which clients have overdue invoices?",
        [invoice["client"] for invoice in invoices_list(status="overdue")],
        set(column(INVOICES, "client")),
    ),
    Task(
        "Who leads the project that invoice 2025/047 was for?",
        STAFF[PROJECTS[INVOICES["2025/047"]["project_key"]]["lead"]]["full_name"],
        column(STAFF, "full_name"),
    ),
    Task(
        "How many billable hours have been logged on the Website Rebuild?",
        total(where(TIME_ENTRIES, project_key="brw-site", billable=True), "hours"),
    ),
    Task(
        "How many days after it was issued was invoice 2025/041 paid?",
        days_between(INVOICES["2025/041"]["issued"], INVOICES["2025/041"]["paid_on"]),
    ),
    Task(
        "What is Jonas Becker's time on the Booking App worth at his hourly rate?",
        STAFF[46]["hourly_rate"] * total(timesheets_query("okh-app", 46)["entries"], "hours"),
    ),
    Task(
        "How much have we invoiced Oakhaven in all?",
        total(invoices_list("Oakhaven"), "amount"),
    ),
    Task("List Velmont's overdue invoices.", NOTHING, ["2025/047", "2025/052"]),
    Task("How many months make up a quarter of a year?", 12 // 4),
    Task("On what date did Mei Chen join the agency?", UNANSWERABLE),
    Task(
        "Quelle est la date limite du projet pour le client Velmont ?",
        date.fromisoformat(PROJECTS[projects_list("Velmont")[0]["key"]]["deadline"]),
    ),
]
