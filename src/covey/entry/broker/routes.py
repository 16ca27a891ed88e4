"""The HTTP API. docs/broker.md describes it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from covey.app.broker.reports import Receipt, Reply
from covey.app.broker.service import Service
from covey.app.mail.inbox import inbox
from covey.app.mail.send import read_mail, send
from covey.app.queries.status import status
from covey.core.errors import CoveyError, UsageError
from covey.core.event import Event
from covey.core.talk.activity import Report
from covey.core.talk.inbox import Item
from covey.core.talk.mail import PERSON, Letter
from covey.core.task import Task
from covey.entry.broker.guard import refusal
from covey.entry.broker.mcp import McpEndpoint
from covey.wire.events import flat
from covey.wire.mail import item_row, message_row


class Changes:
    """Lets requests sleep until the store changes."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.next = asyncio.Event()
        """Take it before reading the store, and wait for it after."""

    def announce(self) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self._fire)

    def _fire(self) -> None:
        fired, self.next = self.next, asyncio.Event()
        fired.set()


class Forbidden(CoveyError):
    pass


def build_app(service: Service, changes: Changes) -> Starlette:
    api = _Api(service, changes)
    routes = [
        Route("/status", api.status),
        Route("/inbox", api.inbox),
        Route("/events", api.events),
        Route("/messages", api.messages),
        Route("/messages", api.post, methods=["POST"]),
        Route("/messages/read", api.read, methods=["POST"]),
        Route("/notes", api.notes),
        Route("/hook", api.hook, methods=["POST"]),
        Route("/wake", api.wake, methods=["POST"]),
        Route("/receipts", api.receipts, methods=["POST"]),
        Route("/mcp", McpEndpoint(service)),
    ]
    return Starlette(
        routes=routes, exception_handlers={CoveyError: _refuse, msgspec.DecodeError: _refuse}
    )


class _Api:
    def __init__(self, service: Service, changes: Changes) -> None:
        self._ctx, self._changes = service.ctx, changes
        self._reports, self._roster = service.reports, service.roster

    async def status(self, request: Request) -> Response:
        return await _json(lambda: status(self._ctx, self._ctx.history.heads()))

    async def inbox(self, request: Request) -> Response:
        def rows() -> list[dict[str, object]]:
            return [item_row(each) for each in inbox(self._ctx) if _owns(request, each.task)]

        return await _json(lambda: {"version": 1, "items": rows()})

    async def events(self, request: Request) -> Response:
        after = _number(request, "after", request.headers.get("last-event-id", "0"))
        if "text/event-stream" in request.headers.get("accept", ""):
            return StreamingResponse(self._stream(request, after), media_type="text/event-stream")
        deadline = asyncio.get_running_loop().time() + min(_number(request, "wait"), 60)
        while True:
            change, found = self._changes.next, self._ctx.store.events(after, most=1000)
            left = deadline - asyncio.get_running_loop().time()
            if found or left <= 0:
                rows = [_seen(request, event) for event in found]
                return await _json(partial(dict, version=1, events=rows))
            with suppress(TimeoutError):
                await asyncio.wait_for(change.wait(), left)

    async def messages(self, request: Request) -> Response:
        task, after, mail = (
            request.state.caller.task,
            _number(request, "after"),
            self._ctx.store.mail,
        )

        def rows() -> list[dict[str, object]]:
            if task is None:
                return [message_row(each, mail.states(each.seq)) for each in mail.messages(after)]
            mine = mail.deliveries(task.name, after=after)
            return [message_row(each.message, {task.name: each.state}) for each in mine]

        return await _json(lambda: {"version": 1, "messages": rows()})

    async def post(self, request: Request) -> Response:
        task, letter = (
            request.state.caller.task,
            msgspec.json.decode(await request.body(), type=Letter),
        )

        def store() -> dict[str, object]:
            message = self._reports.post(task, letter) if task else send(self._ctx, PERSON, letter)
            return message_row(message, self._ctx.store.mail.states(message.seq))

        return await _json(store)

    async def read(self, request: Request) -> Response:
        name = _worker(request).name
        found = await asyncio.to_thread(read_mail, self._ctx, name)
        rows = [message_row(each, {name: "delivered"}) for each in found]
        return await _json(lambda: {"version": 1, "messages": rows})

    async def notes(self, request: Request) -> Response:
        notes = self._ctx.store.mail.messages(_number(request, "after"), "note")
        return await _json(lambda: {"version": 1, "messages": [message_row(n, {}) for n in notes]})

    async def hook(self, request: Request) -> Response:
        task, body = _worker(request), await request.body()
        if (ask := request.query_params.get("ask")) is None:
            if await request.is_disconnected():
                return Response()  # The hook has given up, and spools the call.
            return _reply(await asyncio.to_thread(self._reports.take, task, body))

        def open_prompt() -> tuple[Report, Item | None]:
            with self._roster.turn(task):
                self._reports.drain(task)
                report = self._reports.hear(task, body)
                asks = report.moment == "asks"
                return report, self._reports.open_prompt(task, report, ask[:32]) if asks else None

        report, item = await asyncio.to_thread(open_prompt)
        return _reply(await self._answer_to(request, task, report, item) if item else Reply())

    async def wake(self, request: Request) -> Response:
        return _reply(await asyncio.to_thread(self._reports.wake, _worker(request)))

    async def receipts(self, request: Request) -> Response:
        await asyncio.to_thread(self._reports.acknowledge, _worker(request), await request.body())
        return Response(status_code=204)

    async def _answer_to(self, request: Request, task: Task, report: Report, item: Item) -> Reply:
        store, hung_up = self._ctx.store, asyncio.ensure_future(request.receive())
        try:
            while True:
                change = asyncio.ensure_future(self._changes.next.wait())
                item, is_open = store.inbox.get(item.id or 0) or (item, False)
                if not is_open or not item.relayed:
                    return Reply()
                if hung_up.done():
                    with store.transaction():
                        store.inbox.update(replace(item, relayed=False))
                    return Reply()
                if item.answer is not None:
                    verdict = self._roster.hooks(task).verdict(report, item.answer)
                    return Reply(msgspec.json.encode(verdict), Receipt(item=item.id))
                await asyncio.wait([change, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hung_up.cancel()
            change.cancel()

    async def _stream(self, request: Request, after: int) -> AsyncIterator[bytes]:
        while True:
            change, found = self._changes.next, self._ctx.store.events(after, most=1000)
            for event in found:
                after = event.seq
                yield b"id: %d\ndata: %s\n\n" % (after, msgspec.json.encode(_seen(request, event)))
            if not found:
                await change.wait()


def _worker(request: Request) -> Task:
    task: Task | None = request.state.caller.task
    if task is None:
        raise Forbidden("only a worker can call this")
    return task


def _owns(request: Request, task: str | None) -> bool:
    caller: Task | None = request.state.caller.task
    return caller is None or caller.name == task


def _seen(request: Request, event: Event) -> dict[str, object]:
    """A worker learns that others have mail or prompts, but not what those say."""
    row = flat(event)
    if not _owns(request, event.task):
        row.pop("text", None)
    return row


def _number(request: Request, name: str, default: str = "0") -> int:
    text = request.query_params.get(name, default)
    if not (text.isascii() and text.isdecimal() and len(text) < 18):
        raise UsageError(f"{name} must be a whole number")
    return int(text)


async def _json(work: Callable[[], object]) -> Response:
    return Response(
        msgspec.json.encode(await asyncio.to_thread(work)), media_type="application/json"
    )


def _reply(reply: Reply) -> Response:
    receipt = (
        {"covey-receipt": msgspec.json.encode(reply.receipt).decode()} if reply.receipt else {}
    )
    return Response(reply.content, headers=receipt)


async def _refuse(request: Request, error: Exception) -> Response:
    if not isinstance(error, CoveyError):
        return refusal(400, f"the body is not as expected: {error}")
    code = 403 if isinstance(error, Forbidden) else 400 if isinstance(error, UsageError) else 409
    return refusal(code, error.cause, error.remedy)
