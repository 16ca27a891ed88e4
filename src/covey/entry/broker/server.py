"""The broker's process."""

import asyncio
import gc
import os
import socket
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import uvicorn

import covey
from covey.app.broker.service import Service
from covey.app.context import Context
from covey.app.setup.config import config_stamp
from covey.app.setup.trust import untrusted
from covey.bootstrap import open_context
from covey.core.errors import CoveyError
from covey.entry.broker.guard import Guard
from covey.entry.broker.routes import Changes, build_app

_AGAIN = 75


def _log(text: str) -> None:
    print(time.strftime("%F %T"), text, flush=True)


def _stamp(ctx: Context) -> object:
    """Changes when Covey is upgraded, or its settings are edited."""
    return os.stat(covey.__file__).st_ctime_ns, config_stamp(ctx.env, ctx.place)


async def _serve(ctx: Context, sockets: list[socket.socket]) -> int:
    stamp, changes, service = _stamp(ctx), Changes(), Service(ctx)
    # A hook holds a thread while it waits for the radar, and the default is a handful.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(64))

    def is_outdated() -> bool:
        try:
            if _stamp(ctx) == stamp:
                return False
            # Not for settings that no new broker could start with, or that lack trust.
            with closing((fresh := ctx.with_environment(ctx.env)).store):
                return not untrusted(fresh)
        except (CoveyError, OSError):
            return False

    app = Guard(
        build_app(service, changes), service.roster, ctx.broker.user_token(), ctx.config.broker.bind
    )
    config = uvicorn.Config(
        app, ws="none", lifespan="off", log_config=None, access_log=False, proxy_headers=False
    )
    config.load()
    # The server's own main loop would wake ten times a second.
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup(sockets)
    gc.freeze()  # What has been loaded stays, and need not be searched again.
    return 0 if await asyncio.to_thread(service.run, changes.announce, is_outdated) else _AGAIN


def main(home: str, descriptors: list[int]) -> None:
    sockets = [socket.socket(fileno=each) for each in descriptors]
    try:
        ctx = open_context(Path(home), dict(os.environ), _log)
        status = asyncio.new_event_loop().run_until_complete(_serve(ctx, sockets))
    except CoveyError as error:
        _log(str(error))
        status = 0  # It would fail the same way again. The next command starts another.
    except Exception:
        _log(traceback.format_exc())
        status = 1 if os.path.isdir(home) else 0
    # Everything is in the store, and a caller that is cut off calls again or spools.
    os._exit(status)
