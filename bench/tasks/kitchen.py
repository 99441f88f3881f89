"""Recipes and a pantry. The data and the tasks are model-written."""

from datetime import date

from tasks import NOTHING, UNANSWERABLE, Task
from tasks.common import calculator, column, get, search, table, where

RECIPES = table(
    "id name course minutes servings calories_per_serving",
    ("r1", "Lentil Soup", "starter", 45, 4, 310),
    ("r2", "Mushroom Risotto", "main", 40, 4, 520),
    ("r3", "Pancakes", "dessert", 20, 2, 430),
    ("r4", "Bean Chili", "main", 75, 6, 460),
    ("r5", "Apple Crumble", "dessert", 55, 6, 385),
    ("r6", "Fried Noodles", "main", 15, 2, 610),
)
GRAMS = {
    "r1": {"lentils": 320, "carrot": 150, "onion": 110},
    "r2": {"rice": 360, "mushroom": 250, "butter": 45},
    "r3": {"flour": 140, "milk": 260, "butter": 30},
    "r4": {"beans": 700, "tomato": 480, "onion": 170},
    "r5": {"apple": 800, "flour": 210, "butter": 115},
    "r6": {"noodles": 220, "carrot": 90},
}
PANTRY = table(
    "ingredient grams best_before",
    ("rice", 125, "2026-02-10"),
    ("flour", 900, "2025-12-03"),
    ("butter", 200, "2025-09-17"),
    ("milk", 500, "2025-08-29"),
    ("lentils", 650, "2026-06-21"),
    ("carrot", 400, "2025-09-04"),
)
PRICES = {"rice": 3.5, "lentils": 4.0, "flour": 1.2, "butter": 11.0, "apple": 2.75, "beans": 3.1}
PLAN = {"monday": ["r4"], "tuesday": ["r1", "r3"], "wednesday": ["r2"], "thursday": []}
NAMES = column(RECIPES, "name")


def find_recipe(name: str) -> list[dict]:
    """Look up recipe ids by name.

    Args:
        name: The dish, or a word of its name.
    """
    return search(RECIPES, "name", name)


def recipe_details(recipe_id: str) -> dict:
    """Name, cooking time, servings and calories of a recipe.

    Args:
        recipe_id: The recipe's id.
    """
    return get(RECIPES, recipe_id)


def recipe_ingredients(recipe_id: str) -> dict:
    """The ingredients of a recipe, in grams.

    Args:
        recipe_id: The recipe's id.
    """
    return get(GRAMS, recipe_id)


def recipes_by_course(course: str) -> list[dict]:
    """All recipes for a course.

    Args:
        course: "starter", "main" or "dessert".
    """
    return where(RECIPES, course=course)


def check_pantry(ingredient: str) -> dict:
    """How much of an ingredient is at home, and its best-before date.

    Args:
        ingredient: The ingredient's English name.
    """
    return get(PANTRY, ingredient.lower())


def price_per_kg(ingredient: str) -> float:
    """The price of a kilogram of an ingredient, in euros.

    Args:
        ingredient: The ingredient's English name.
    """
    return get(PRICES, ingredient.lower())


def meal_plan(weekday: str) -> list[str]:
    """The ids of the recipes planned for a day.

    Args:
        weekday: A day of the week, such as "friday".
    """
    return PLAN.get(weekday.lower(), [])


TOOLS = [
    find_recipe,
    recipe_details,
    recipe_ingredients,
    recipes_by_course,
    check_pantry,
    price_per_kg,
    meal_plan,
    calculator,
]
TASKS = [
    Task("When is the butter best before?", date.fromisoformat(PANTRY["butter"]["best_before"])),
    Task(
        "Which main course is quickest to cook?",
        min(recipes_by_course("main"), key=lambda r: r["minutes"])["name"],
        NAMES,
    ),
    Task("What dish am I cooking on Monday?", RECIPES[PLAN["monday"][0]]["name"], NAMES),
    Task(
        "How many more grams of rice do I need to buy to make the Mushroom Risotto?",
        GRAMS["r2"]["rice"] - PANTRY["rice"]["grams"],
    ),
    Task(
        "What do the apples for one Apple Crumble cost?",
        GRAMS["r5"]["apple"] / 1000 * PRICES["apple"],
    ),
    Task(
        "How many minutes do Tuesday's dishes take in total, one after the other?",
        sum(RECIPES[r]["minutes"] for r in PLAN["tuesday"]),
    ),
    Task(
        "How many grams of lentils do I need to make Lentil Soup for 10 people?",
        GRAMS["r1"]["lentils"] * 10 / RECIPES["r1"]["servings"],
    ),
    Task("What is planned for Thursday?", NOTHING, NAMES),
    Task("At how many degrees Celsius does water boil at sea level?", 100),
    Task("How many calories per serving does my Beef Wellington recipe have?", UNANSWERABLE),
    Task(
        "Combien de grammes de beurre faut-il en tout pour Pancakes et Apple Crumble ?",
        GRAMS["r3"]["butter"] + GRAMS["r5"]["butter"],
    ),
]
