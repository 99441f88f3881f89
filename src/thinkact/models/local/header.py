"""What a GGUF file says about its model. The `gguf` package's reader takes seconds over this."""

import math
import mmap
import struct
from pathlib import Path
from typing import Any

from msgspec import Struct

from thinkact.core.errors import SetupError

STRING, ARRAY = 8, 9
NUMBERS = {kind: struct.Struct(f"<{code}") for kind, code in enumerate("BbHhIif?xxQqd")}
UINT32, UINT64 = 4, 10
CONTROL_TOKEN = 3


class Header(Struct, frozen=True):
    architecture: str
    parameters: int
    window: int
    control_tokens: list[str]


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise SetupError(f"{path} is not a GGUF file. For safetensors, name their folder.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                return _parse(data)
            except (struct.error, LookupError, ValueError, TypeError, OverflowError) as error:
                raise SetupError(
                    f"{path} is damaged, or holds no language model. Delete it and fetch it again."
                ) from error


def _parse(data: mmap.mmap) -> Header:
    def read(kind: int) -> Any:
        if kind == STRING:
            return data.read(read(UINT64))
        if kind == ARRAY:
            if (item := read(UINT32)) == ARRAY:
                raise ValueError("llama.cpp reads no nested arrays")
            return [read(item) for _ in range(read(UINT64))]
        return NUMBERS[kind].unpack(data.read(NUMBERS[kind].size))[0]

    def tensor_size() -> int:
        _name, shape = read(STRING), [read(UINT64) for _ in range(min(read(UINT32), 4))]
        _kind, _offset = read(UINT32), read(UINT64)
        return int(math.prod(shape))

    data.seek(8)  # past the magic word and the version
    tensors, entries = read(UINT64), read(UINT64)
    facts = {read(STRING).decode(): read(read(UINT32)) for _ in range(entries)}
    architecture = facts["general.architecture"].decode()
    tokens = zip(facts["tokenizer.ggml.tokens"], facts["tokenizer.ggml.token_type"], strict=True)
    return Header(
        architecture,
        parameters=sum(tensor_size() for _ in range(tensors)) * (facts.get("split.count") or 1),
        window=facts[f"{architecture}.context_length"],
        control_tokens=[text.decode() for text, kind in tokens if kind == CONTROL_TOKEN],
    )
