"""What all adapters for HTTP servers share: one try at a request, and learning from a refusal."""

import asyncio
import io
import logging
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import ClassVar, Unpack

from thinkact.core.codec import Json, well_formed
from thinkact.core.errors import ModelError, Overflow, ToolsRefused, Transient, UsageError
from thinkact.core.messages import Assistant
from thinkact.models.base import Learned, Listener, Model, ModelOptions, Reply, Request
from thinkact.models.endpoint import Endpoint, endpoint, masked
from thinkact.models.faults import Fault
from thinkact.models.quirks import NO_OLD_REASONING, Quirks, refused_field
from thinkact.models.reading import Garbled, Reader, finish, read_response
from thinkact.transport import connections, proxy_for

MAX_RESENDS = 12
CONNECT_SECONDS = 15
_LARGE_BODY = 2**20  # aiohttp wants anything larger as a file, to send it in pieces
_QUOTED = 600  # characters of a server's own words

log = logging.getLogger("thinkact")


class HttpModel(Model):
    """`timeout` runs until the first piece of a reply, and `stall_seconds` between pieces.
    While a model is known to work in silence, as in hidden reasoning, `timeout` applies again.

    `stream=None` streams only when someone is listening.
    """

    default_url: ClassVar[str]
    url_variables: ClassVar[tuple[str, ...]] = ()
    key_variable: ClassVar[str]
    needs_key: ClassVar[bool] = True
    """Whether the host of `default_url` does. Any other host may do without."""
    path: ClassVar[str]

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        stream: bool | None = None,
        timeout: float = 600,
        stall_seconds: float = 60,
        headers: Mapping[str, str] | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        super().__init__(name, **options)
        if not (timeout > 0 and stall_seconds > 0):
            raise UsageError("timeout and stall_seconds must be more than 0 seconds.")
        from_variable = next(filter(None, map(os.environ.get, self.url_variables)), None)
        self.base_url = base_url or from_variable or self.default_url
        self.api_key = api_key
        self.stream = stream
        self.timeout = timeout
        self.stall_seconds = stall_seconds
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}
        self.learned = _learned(self.endpoint.url, name)

    @abstractmethod
    def fields(self, request: Request, streamed: bool, quirks: Quirks) -> Json:
        """The body, but for the conversation and the tools. A server may refuse any of these."""

    @abstractmethod
    def body(self, request: Request, fields: Json, quirks: Quirks) -> bytes: ...

    @abstractmethod
    def reader(self) -> Reader: ...

    def lessons(self, fault: Fault, request: Request, fields: Json) -> Iterator[str]:
        """The quirks that might explain a fault, likeliest first."""
        return refused_field(fault, fields)

    def key_headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"}

    def headers_for(self, body: bytes) -> dict[str, str]:
        """The headers other than the key's."""
        return self.headers

    @property
    def endpoint(self) -> Endpoint:
        return endpoint(self.base_url, self.path)

    @property
    def on_own_host(self) -> bool:
        return self.endpoint.host == endpoint(self.default_url, self.path).host

    @property
    def origin(self) -> str:
        """The tag on `Assistant.native`: a signature is good only where it was made."""
        return f"{self.endpoint.public}{self.path} {self.name}"

    @property
    def proxy(self) -> str | None:
        return proxy_for(self.endpoint.public)

    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        streamed = listener is not None if self.stream is None else self.stream
        quirks = Quirks(self.learned.quirks | request.memo.get((Quirks, self.origin), set()))
        guesses: dict[str, Fault] = {}
        while True:
            fields, reader = self.fields(request, streamed, quirks), self.reader()
            body = self.body(request, fields, quirks)
            try:
                await self._post(body, reader, listener)
                reply = finish(reader)
            except Garbled as error:
                raise Transient(self._report(str(error))) from None
            except Fault as fault:
                if fault.is_slip:
                    problem = f"Your reply could not be used: {self._quote(fault.message)}"
                    return Reply(Assistant(problem=f"{problem} Correct that and try again."))
                may_resend = fault.may_be_quirk and not reader.progress
                lessons = self.lessons(fault, request, fields) if may_resend else ()
                # A lesson that leaves the request as it was cannot be the reason.
                helpful = (
                    lesson
                    for lesson in lessons
                    if self._rewritten(request, streamed, quirks.plus(lesson)) != body
                )
                if len(guesses) == MAX_RESENDS or not (guess := next(helpful, None)):
                    raise self._error(fault, request) from None
                guesses[guess], quirks = fault, quirks.plus(guess)
            else:
                if guesses.pop(NO_OLD_REASONING, None):
                    request.memo[Quirks, self.origin] = {NO_OLD_REASONING}
                self._remember(guesses)  # only now: a guess that did not help must not stick
                return reply

    async def inquire(self, path: str, json: Json | None = None) -> tuple[int, bytes] | None:
        """The status and the body from another path of the server, or `None` if it is down."""
        import aiohttp  # slow to import, and not every run needs it

        try:
            async with (
                connections() as pool,
                pool.session.request(
                    "POST" if json else "GET",
                    endpoint(self.base_url.removesuffix(self.path), path).url,
                    json=json,
                    headers=self._request_headers(),
                    proxy=self.proxy,
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(min(CONNECT_SECONDS, self.timeout)),
                ) as response,
            ):
                return response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError):
            return None

    def _rewritten(self, request: Request, streamed: bool, quirks: Quirks) -> bytes:
        return self.body(request, self.fields(request, streamed, quirks), quirks)

    async def _post(self, body: bytes, reader: Reader, listener: Listener | None) -> None:
        import aiohttp  # slow to import, and not every run needs it

        try:
            try:
                async with (
                    connections() as pool,
                    asyncio.timeout(self.timeout) as deadline,
                    pool.session.post(
                        self.endpoint.url,
                        data=body if len(body) < _LARGE_BODY else io.BytesIO(body),
                        headers=self._request_headers(body),
                        proxy=self.proxy,
                        allow_redirects=False,  # the key would go along
                        timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
                    ) as response,
                ):
                    self.learned.server = response.headers.get("server", "")
                    await read_response(
                        response, reader, listener, deadline, self.stall_seconds, self.timeout
                    )
            except (aiohttp.ClientError, TimeoutError):
                if not reader.complete:  # else no more than the usage is lost
                    raise
        except (aiohttp.ClientConnectorCertificateError, aiohttp.InvalidURL) as error:
            raise ModelError(self._report(f"cannot be used: {error}")) from None
        except aiohttp.ClientConnectorError as error:
            report = self._report(f"cannot be reached: {error}")
            raise Transient(f"{report} Check the base URL and that the server is up.") from None
        except aiohttp.ClientError as error:
            raise Transient(self._report(f"broke off: {str(error) or repr(error)}")) from None
        except TimeoutError:
            raise self._silence(reader) from None

    @property
    def _key(self) -> str:
        key = os.environ.get(self.key_variable, "") if self.api_key is None else self.api_key
        return key.strip()

    def _request_headers(self, body: bytes = b"") -> dict[str, str]:
        key = self._key
        if not (key or self.headers) and self.needs_key and self.on_own_host:
            raise ModelError(f"{self} needs a key. Set {self.key_variable}, or pass api_key=.")
        headers = {"content-type": "application/json"}
        headers |= (self.key_headers(key) if key else {}) | self.headers_for(body)
        if self.endpoint.has_login:  # the login in the URL takes this header
            headers.pop("authorization", None)
        if not all(map(str.isprintable, (*headers, *headers.values()))):
            raise ModelError(
                f"The key or a header for {self} holds a line break or another control character. "
                f"Check {self.key_variable}, api_key= and headers=."
            )
        return headers

    def _remember(self, guesses: dict[str, Fault]) -> None:
        chosen = {*self.options, *self.options.get("extra", ())}
        for quirk, fault in guesses.items():
            if quirk not in self.learned.quirks:
                self.learned.quirks.add(quirk)
                level = logging.WARNING if Quirks.field_of(quirk) in chosen else logging.INFO
                log.log(
                    level, "%s is sent %s from now on: %s", self, quirk, self._quote(fault.message)
                )

    def _error(self, fault: Fault, request: Request) -> ModelError:
        report = self._report(f"answered {fault.status}: {fault.message}")
        error = fault.classify(
            report, key_variable=self.key_variable, sent_tools=bool(request.tools)
        )
        if isinstance(error, ToolsRefused):
            self.learned.refuses_tools = True
        elif isinstance(error, Overflow) and error.window:
            self.learned.window = error.window
        return error

    def _silence(self, reader: Reader) -> Transient:
        limit = "stall_seconds" if reader.progress and not reader.working_silently else "timeout"
        seconds = getattr(self, limit)
        return Transient(self._report(f"went silent for longer than {limit}={seconds:g}"))

    def _report(self, event: str) -> str:
        return f"{self} at {self.endpoint.public} {self._quote(event)}"

    def _quote(self, words: str) -> str:
        """A server's words as one printable sentence, with no secret in it."""
        from_headers = (v.rpartition(" ")[2] for k, v in self.headers.items() if k != "connection")
        words = masked(words, (self._key, *self.endpoint.secrets, *from_headers))
        line = " ".join(well_formed(words[:_QUOTED]).split())
        return "".join(filter(str.isprintable, line)).rstrip(".") + "."


@lru_cache(maxsize=1024)
def _learned(url: str, name: str) -> Learned:
    return Learned()
