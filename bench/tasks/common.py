"""What the domains share."""

import ast
import operator
from datetime import date

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def calculator(expression: str) -> float:
    """Evaluate an arithmetic expression.

    Args:
        expression: Numbers, parentheses and the operators + - * / // %.
    """
    return round(_value(ast.parse(expression.strip(), mode="eval").body), 6)


def _value(node):
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_value(left), _value(right))
    raise ValueError(f"Unsupported expression: {ast.unparse(node)}")


def days_between(start: str, end: str) -> int:
    """Count the days from one date to another.

    Args:
        start: The earlier date, as YYYY-MM-DD.
        end: The later date, as YYYY-MM-DD.
    """
    return (date.fromisoformat(end) - date.fromisoformat(start)).days


def table(columns, *rows):
    """Records by their first column."""
    return {row[0]: dict(zip(columns.split(), row, strict=True)) for row in rows}


def get(records, key):
    if key not in records:
        raise ValueError(f"Not found: {key}")
    return records[key]


def where(records, **wanted):
    """The records with these values, in any letter case. `None` matches everything."""
    wanted = {key: str(value).casefold() for key, value in wanted.items() if value is not None}
    return [
        record
        for record in records.values()
        if all(str(record[key]).casefold() == value for key, value in wanted.items())
    ]


def search(records, column, text):
    """The id and one column of each record that has the text in that column."""
    found = (record for record in records.values() if text.casefold() in record[column].casefold())
    return [{"id": record["id"], column: record[column]} for record in found]


def column(records, name):
    return [record[name] for record in records.values()]


def total(records, name):
    return sum(record[name] for record in records)
