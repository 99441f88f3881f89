"""Answers of a type that the user chose."""

import contextlib
from typing import Any

from thinkact.core.codec import as_text, dumps, to_text
from thinkact.core.errors import UsageError
from thinkact.core.schema import describe_errors, simplify
from thinkact.protocols.reader import read_json


class Output:
    def __init__(self, kind: Any) -> None:
        self.is_text = kind is str
        self.instruction = ""
        if self.is_text:
            return
        from pydantic import PydanticUserError, TypeAdapter

        try:
            self._adapter = TypeAdapter(kind)
            self.schema = simplify(self._adapter.json_schema())
        except PydanticUserError as error:
            raise UsageError(f"output={kind!r} is not a type that pydantic knows.") from error
        self.instruction = (
            f"Give the final answer as JSON alone, matching this schema: {to_text(self.schema)}"
        )

    def read(self, answer: Any) -> Any:
        """Raises `ValueError`, in words meant for the model."""
        if self.is_text:
            return self.text(answer)
        from pydantic import ValidationError

        readings = [self.plain(answer)]
        if isinstance(answer, str):
            with contextlib.suppress(ValueError):
                readings = [read_json(answer), answer.strip()]
        faults = []
        for reading in readings:
            try:
                return self._adapter.validate_json(dumps(reading))
            except ValidationError as error:
                faults.append(describe_errors(error))
        raise ValueError(f"The answer does not fit: {faults[0]}. {self.instruction}")

    def plain(self, answer: Any) -> Any:
        """The answer as JSON values, which `read` takes back."""
        if isinstance(answer, str | None):
            return answer
        from pydantic_core import to_jsonable_python

        return to_jsonable_python(answer, by_alias=True, fallback=str)

    def text(self, answer: Any) -> str:
        return as_text(self.plain(answer))
