"""One loaded Transformers model, and the keys and values of the last prompt that it read."""

import operator
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile
from typing import Any, NamedTuple

from thinkact.core.codec import Json
from thinkact.core.errors import SetupError
from thinkact.core.extras import require
from thinkact.models.base import ASSUMED_WINDOW
from thinkact.models.control import ControlTokens

EXTRA = "transformers"


class Settings(NamedTuple):
    name: str
    device: str | None
    dtype: str


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.torch, library = require("torch", EXTRA), require("transformers", EXTRA)
        load = {"pretrained_model_name_or_path": settings.name, "trust_remote_code": False}
        config = library.AutoConfig.from_pretrained(**load)
        self.sees = type(config) in library.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        reads = library.AutoProcessor if self.sees else library.AutoTokenizer
        self._processor = reads.from_pretrained(**load)
        if not self._processor.chat_template:
            raise ValueError("it has no chat template, so it is not an instruction-tuned model")
        writes = library.AutoModelForImageTextToText if self.sees else library.AutoModelForCausalLM
        device = settings.device or self.torch.accelerator.current_accelerator(True) or "cpu"
        self._model = writes.from_pretrained(**load, dtype=settings.dtype).to(device)
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)

        added = self._tokenizer.added_tokens_decoder.values()
        self.control_tokens = ControlTokens(token.content for token in added if token.special)
        self.parameters: int = self._model.num_parameters()
        self.window = getattr(config.get_text_config(), "max_position_embeddings", ASSUMED_WINDOW)
        self.turns = ThreadPoolExecutor(1, "thinkact-transformers")
        """The methods below run only here, so one at a time."""
        self._remembered: tuple[list[int], Any] = [], None

    def encode(self, messages: list[Json], *, may_think: bool) -> Any:
        has_switch = "enable_thinking" in str(self._processor.chat_template)
        return self._processor.apply_chat_template(
            messages,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            **{"enable_thinking": may_think} if has_switch else {},
        ).to(self._model.device)

    def generate(self, prompt: Any, options: Json, hear: Callable[[str], bool]) -> tuple[int, int]:
        """`hear` gets each piece and says whether to stop. Counts tokens written and reused."""
        ids = prompt["input_ids"][0].tolist()
        reused, cache = self._recall(ids)
        decoder = require("tokenizers.decoders", EXTRA).DecodeStream(skip_special_tokens=True)

        def after_token(sequence: Any, *_: object, **__: object) -> bool:
            piece = decoder.step(self._tokenizer.backend_tokenizer, int(sequence[0, -1]))
            return hear(piece or "")

        output = self._model.generate(
            **prompt,
            **options,
            cache=cache,
            stopping_criteria=[after_token],
            return_dict_in_generate=True,
        )
        sequence = output.sequences[0].tolist()
        if not self.sees:  # the ids of two pictures are the same
            self._remembered = sequence[:-1], output.cache
        return len(sequence) - len(ids), reused

    def _recall(self, ids: list[int]) -> tuple[int, Any]:
        """The cache, cut to the start that it shares with `ids`. One id must be left to read."""
        (known, cache), self._remembered = self._remembered, ([], None)
        shared = sum(takewhile(bool, map(operator.eq, known, ids[:-1])))
        if not shared or cache is None:
            return 0, None
        try:
            cache.crop(shared - cache.get_seq_length())
        except RuntimeError:  # recurrent layers and full sliding windows cannot go back
            return 0, None
        return shared, cache


_engines: dict[Settings, Future[Engine]] = {}
_lock = threading.Lock()  # runs on several event loops share the engines


def loaded(settings: Settings) -> Future[Engine]:
    """The one engine with these settings. A daemon loads it, so no download holds up an exit."""
    with _lock:
        future = _engines.get(settings)
        if future is None or (future.done() and future.exception()):
            future = _engines[settings] = Future()
            future.set_running_or_notify_cancel()  # so that no one waiter can cancel it
            threading.Thread(target=_load, args=(settings, future), daemon=True).start()
        return future


def _load(settings: Settings, future: Future[Engine]) -> None:
    try:
        future.set_result(Engine(settings))
    except SetupError as error:
        future.set_exception(error)
    except Exception as error:
        remedy = "Name a chat model on the hub, or its folder. A gated one also needs HF_TOKEN."
        future.set_exception(SetupError(f"Could not load {settings.name}: {error}\n{remedy}"))
