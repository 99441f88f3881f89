"""An online shop. The data and the tasks are model-written."""

from datetime import date

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, column, days_between, get, search, table, total, where

CUSTOMERS = table(
    "id name city",
    (501, "Dana Whitfield", "Leeds"),
    (502, "Marco Ruiz", "Bristol"),
    (503, "Yuki Tanaka", "Leeds"),
    (504, "Sam Adeyemi", "Cardiff"),
)
PRODUCTS = table(
    "id name price stock",
    ("SKU-11", "Desk Lamp", 34.5, 18),
    ("SKU-12", "Office Chair", 189.0, 7),
    ("SKU-13", "Notebook", 4.25, 240),
    ("SKU-14", "Monitor Stand", 42.0, 0),
    ("SKU-15", "Keyboard", 67.9, 23),
)
ORDERS = table(
    "id customer_id sku quantity total placed status",
    (7001, 501, "SKU-11", 2, 69.0, "2025-05-02", "delivered"),
    (7002, 502, "SKU-12", 6, 1134.0, "2025-05-06", "delivered"),
    (7003, 501, "SKU-15", 1, 67.9, "2025-05-11", "cancelled"),
    (7004, 503, "SKU-13", 12, 51.0, "2025-05-14", "delivered"),
    (7005, 501, "SKU-14", 3, 126.0, "2025-05-20", "delivered"),
    (7006, 502, "SKU-15", 2, 135.8, "2025-05-28", "pending"),
)
SHIPMENTS = table(
    "order_id carrier delivered",
    (7001, "Parcelfox", "2025-05-05"),
    (7002, "Northline", "2025-05-19"),
    (7004, "Swiftpost", "2025-05-23"),
    (7005, "Parcelfox", "2025-05-24"),
)
NAMES = column(PRODUCTS, "name")


def search_customers(query: str) -> list[dict]:
    """Find customers by name.

    Args:
        query: Text to look for in the name.
    """
    return search(CUSTOMERS, "name", query)


def get_customer(customer_id: int) -> dict:
    """Return a customer's record.

    Args:
        customer_id: Id of the customer.
    """
    return get(CUSTOMERS, customer_id)


def list_orders(customer_id: int, status: str | None = None) -> list[dict]:
    """Return a customer's orders.

    Args:
        customer_id: Id of the customer.
        status: Only orders that are pending, delivered or cancelled.
    """
    return where(ORDERS, customer_id=customer_id, status=status)


def get_order(order_id: int) -> dict:
    """Return one order.

    Args:
        order_id: The order number.
    """
    return get(ORDERS, order_id)


def get_shipment(order_id: int) -> dict:
    """Return the carrier and delivery date of an order.

    Args:
        order_id: The order number.
    """
    return get(SHIPMENTS, order_id)


def list_products() -> list[dict]:
    """Return every product with its SKU, price and stock."""
    return list(PRODUCTS.values())


TOOLS = [
    search_customers,
    get_customer,
    list_orders,
    get_order,
    get_shipment,
    list_products,
    days_between,
    calculator,
]
TASKS = [
    Task("Which product is out of stock?", [p["name"] for p in where(PRODUCTS, stock=0)], NAMES),
    Task(
        "In which city does the customer who placed order 7002 live?",
        CUSTOMERS[ORDERS[7002]["customer_id"]]["city"],
        column(CUSTOMERS, "city"),
    ),
    Task(
        "What is the total value of Dana Whitfield's delivered orders?",
        total(list_orders(501, "delivered"), "total"),
    ),
    Task(
        "Which carrier delivered Yuki Tanaka's order?",
        SHIPMENTS[list_orders(503)[0]["id"]]["carrier"],
        column(SHIPMENTS, "carrier"),
    ),
    Task(
        "How many days did order 7002 take from being placed to being delivered?",
        days_between(ORDERS[7002]["placed"], SHIPMENTS[7002]["delivered"]),
    ),
    Task(
        "What would 3 desk lamps and 2 keyboards cost?",
        3 * PRODUCTS["SKU-11"]["price"] + 2 * PRODUCTS["SKU-15"]["price"],
    ),
    Task(
        "How much more has Marco Ruiz ordered than Yuki Tanaka, by total order value?",
        total(list_orders(502), "total") - total(list_orders(503), "total"),
    ),
    Task("List Marco Ruiz's cancelled orders.", NOTHING, ["7002", "7006"]),
    Task("How many items are in a dozen?", 12),
    Task("What is the warranty period of the Office Chair?", UNANSWERABLE),
    Task(
        "Wann wurde die Bestellung von Yuki Tanaka geliefert?",
        date.fromisoformat(SHIPMENTS[7004]["delivered"]),
    ),
]
