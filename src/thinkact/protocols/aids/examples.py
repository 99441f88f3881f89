"""Worked examples, chosen by the kinds of tool at hand. A model copies their every phrase."""

import re

from thinkact.protocols.aids.links import Links
from thinkact.protocols.aids.roles import runs_python

RECORDS = """\
Tools:
- find_gardener(name: str): Find gardeners by name.
- water_rate(light: str): Litres of water per m2.
- calculator(expression: str): Do arithmetic.
- list_plots(gardener_id: int): A gardener's plots.

Question: How much water do Ada Roy's sunny plots need?
Thought: I have only a name. I need her id, and find_gardener gives it.
Action: find_gardener(name="Ada Roy")
Observation: id=417, name=Ada Roy
Thought: I have her id. I need her plots, and list_plots gives them.
Action: list_plots(gardener_id=417)
Observation: 3 results
- crop=peas, sunny=true, m2=18.5
- crop=mint, sunny=false, m2=4
- crop=corn, sunny=true, m2=27
Thought: The sunny ones are peas (18.5) and corn (27). I need the rate, and water_rate gives it.
Action: water_rate(light="sunny")
Observation: 3
Thought: 3 is only per m2. I need it for both plots, and calculator gives that.
Action: calculator(expression="(18.5 + 27) * 3")
Observation: 136.5
Thought: The total is 136.5, which answers the question.
Final Answer: They need 136.5 litres."""

CHAINS = """\
Tools:
- search_films(title: str): Search for films.
- hall_info(hall_id: str): A hall's name and size.
- screenings(film_id: str): The screenings of a film.

Question: Which hall has the dearest screening of Blue Dune?
Thought: I have only a title. I need its id, and search_films gives it.
Action: search_films(title="Blue Dune")
Observation: id=F-20, title=Blue Dune
Thought: I have its id. I need its prices, and screenings gives them.
Action: screenings(film_id="F-20")
Observation: 3 results
- hall_id=h1, price=9
- hall_id=h4, price=12
- hall_id=h2, price=7
Thought: The prices are 9, 12 and 7, so the highest is 12, in h4. I need its name, and hall_info \
gives it.
Action: hall_info(hall_id="h4")
Observation: id=h4, name=Lumen, seats=80
Thought: Its name is Lumen, which answers the question.
Final Answer: The Lumen hall."""

UNANSWERABLE = """\
Question: When was hall h2 built?
Thought: I have the hall_id. I need its details, and hall_info gives them.
Action: hall_info(hall_id="h2")
Observation: id=h2, name=Orion, seats=45
Thought: The result has no such date, and no other tool gives it.
Final Answer: That information is not available."""

NO_TOOL = """\
Question: Who painted the Mona Lisa?
Thought: This is general knowledge, so I need no tool.
Final Answer: Leonardo da Vinci."""

TWO_SEARCHES = """\
Question: In which town was the designer of the Lorn Viaduct born?
Thought: I need the designer of the Lorn Viaduct.
Action: {name}({query}="designer of the Lorn Viaduct")
Observation: Lorn Valley: A valley near the town of Oster.

Lorn Viaduct: A railway bridge, built in 1884 to a design by Edda Marsh.
Thought: The designer is Edda Marsh. The results do not say where she was born.
Action: {name}({query}="Edda Marsh born")
Observation: Edda Marsh: Edda Jane Marsh (1840-1911) was an engineer from Pell, Norland.
Thought: Edda Marsh was from Pell, Norland.
Final Answer: The designer, Edda Jane Marsh, was born in Pell, Norland."""

ONE_SEARCH = """\
Question: Tam Reed played drums in a 1990s band that was signed to which label?
Thought: I need the band of Tam Reed.
Action: {name}({query}="Tam Reed drums 1990s band label")
Observation: Slow Kites: A rock band, active from 1991 to 1998 on Heron Records.

Tam Reed: A drummer, known for his years with Slow Kites.
Thought: The band is Slow Kites. The results say that it was on Heron Records.
Final Answer: His band, Slow Kites, was signed to Heron Records."""

# Code in a string argument comes out as one broken line, so it is taught as a block.
CODE = """\
Tools:
- {name}: Runs Python code.

Question: What are the first 3 odd squares?
Thought: I need a list of them, and {name} computes it.
Action: {name}
```python
squares = []
for n in range(1, 6, 2):
    squares.append(n * n)
print(squares)
```
Observation: [1, 9, 25]
Thought: I have the list. That answers the question.
Final Answer: 1, 9, 25"""


def examples(links: Links) -> list[str]:
    runners = [tool for tool in links.tools if runs_python(tool)]
    if links.only_searches:
        names = {"name": links.tools[0].name, "query": links.tools[0].schema["required"][0]}
        chosen = [TWO_SEARCHES.format(**names), ONE_SEARCH.format(**names)]
    else:
        chosen = (
            [RECORDS, CHAINS, UNANSWERABLE, NO_TOOL] if any(links.needs.values()) else [RECORDS]
        )
    chosen += [CODE.format(name=tool.name) for tool in runners[:1]]
    return [f"{_with_question_repeated(example)}\n" for example in chosen]


def _with_question_repeated(example: str) -> str:
    """After each observation, as in a real run."""
    question = re.findall(r"Question: .*", example)[0]
    first, second, *others = example.split("\nThought:")
    return f"\n\n{question}\nThought:".join([f"{first}\nThought:{second}", *others])
