"""A tool with two typed arguments. Its temperatures are made up."""

from typing import Literal

from thinkact import Agent

CELSIUS = {"paris": 18, "london": 14, "tokyo": 23}


def get_weather(city: str, unit: Literal["celsius", "fahrenheit"]) -> str:
    """Get the current weather in a city."""
    degrees = CELSIUS.get(city.partition(",")[0].strip().lower())
    if degrees is None:
        return f"There is no report for {city}."
    if unit == "fahrenheit":
        degrees = round(degrees * 9 / 5 + 32)
    return f"It is sunny and {degrees} degrees {unit} in {city}."


agent = Agent(tools=[get_weather], verbose=True)
print(agent.run("What is the weather in Paris, in celsius?").answer)
