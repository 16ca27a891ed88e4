"""`covey-hook [ask|wait]`: hands an agent's hook call to the broker, and prints the reply.

It never fails, and never holds an agent up for long: with the broker down, the call goes to the
task's spool. It runs on every tool call, so it imports only what the interpreter has built in, and
can be run as a file.

    ask   a permission prompt: stay until a person has answered, or the prompt has gone
    wait  stay until there is mail, then print it to stderr and exit 2, which wakes the agent
"""

import _socket
import os
import sys
import time

PATIENCE_SECONDS = 3.0
MAX_SPOOLED = 20_000
_WAIT = 'read -r word <"$0" && [ "$word" = wake ] && exec "$@"; exit 0'


def call(
    method: str, path: str, body: bytes, patience: float | None = PATIENCE_SECONDS
) -> tuple[int, bytes, bytes]:
    """The status, the headers and the body. Raises OSError if no broker answers."""
    head = (
        f"{method} {path} HTTP/1.0\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        f"Authorization: Bearer {os.environ.get('COVEY_TOKEN', '')}\r\n\r\n"
    )
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(patience)
        connection.connect(os.environ.get("COVEY_BROKER_SOCKET", ""))
        connection.sendall(head.encode() + body)
        reply = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    finally:
        connection.close()
    headers, found, content = reply.partition(b"\r\n\r\n")
    cut_short = len(content) < int(_header(headers, b"content-length") or 0)
    if not found or cut_short or headers[9:12] in (b"429", b"500", b"503"):
        raise ConnectionError
    return int(headers[9:12]), headers, content


def _header(headers: bytes, name: bytes) -> bytes:
    return headers.partition(b"\r\n" + name + b": ")[2].partition(b"\r")[0]


def _spooled() -> list[str]:
    try:
        return [name for name in os.listdir(os.environ["COVEY_SPOOL"]) if name[0].isdigit()]
    except OSError:
        return []


def spool(kind: str, body: bytes) -> None:
    folder = os.environ["COVEY_SPOOL"]
    names = _spooled()
    if len(names) >= MAX_SPOOLED:
        raise OSError("the spool is full")
    # Later than all that is there, even if the clock has been set back.
    order = max([time.time_ns(), *(int(name[:20]) + 1 for name in names)])
    name = f"{order:020}-{os.getpid()}.{os.environ.get('COVEY_LAUNCH', '')}.{kind}"
    with open(f"{folder}/.{name}", "wb") as file:
        file.write(body)
    os.rename(f"{folder}/.{name}", f"{folder}/{name}")


def _relay(path: str, body: bytes, to: int, patience: float | None = PATIENCE_SECONDS) -> bool:
    """Print the reply and, only then, acknowledge what it carried."""
    status, headers, content = call("POST", path, body, patience)
    if status != 200 or not content:
        return False
    with open(to, "wb", closefd=False) as out:
        out.write(content)
    if receipt := _header(headers, b"covey-receipt"):
        try:
            call("POST", "/receipts", receipt)
        except OSError:
            spool("receipt", receipt)
    return True


def _ask(body: bytes) -> None:
    path = f"/hook?ask={os.urandom(8).hex()}"
    for _ in range(20):  # The same prompt again, if the broker restarts meanwhile.
        try:
            _relay(path, body, 1, None)
            return
        except OSError:
            time.sleep(0.1)
    spool("hook", body)


def _wait() -> None:
    """Become a shell that sleeps on a FIFO, in a tenth of the memory. One waits for each task."""
    fifo = f"{os.environ['COVEY_SPOOL']}/waiter"
    try:
        with open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb") as earlier:
            earlier.write(b"quit\n")
    except OSError:
        pass
    os.mkfifo(f"{fifo}.{os.getpid()}", 0o600)
    os.rename(f"{fifo}.{os.getpid()}", fifo)
    os.execv("/bin/sh", ["sh", "-c", _WAIT, fifo, sys.executable, "-I", "-S", __file__, "woken"])


def main() -> None:
    mode = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        body = b"" if mode == "woken" else sys.stdin.buffer.read()
        if mode == "ask":
            _ask(body)
        elif mode in ("wait", "woken"):
            try:
                if mode == "woken" and _relay("/wake", b"", 2):
                    sys.exit(2)
            except OSError:
                pass
            _wait()
        else:
            try:
                # A broker that has let one call wait in vain gets little time for the next.
                _relay("/hook", body, 1, 0.3 if _spooled() else PATIENCE_SECONDS)
            except OSError:
                spool("hook", body)
    except (OSError, KeyError, ValueError, KeyboardInterrupt):
        pass


if __name__ == "__main__":
    main()
