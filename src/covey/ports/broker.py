"""The repository's broker, as the commands that start and stop it see it."""

from pathlib import Path
from typing import NamedTuple, Protocol

from covey.core.config.broker import BrokerSettings


class Address(NamedTuple):
    url: str
    socket: Path


class Broker(Protocol):
    def ensure(self, settings: BrokerSettings) -> Address:
        """It takes calls from the moment that this returns, and answers them once it is up."""

    def running(self) -> bool: ...

    def crashed(self) -> bool:
        """It is gone, and neither left nor was stopped."""

    def stop(self) -> None: ...

    def may_leave(self, quiet_seconds: float) -> bool:
        """For the broker itself. After a yes, `ensure` waits for it to go and starts another."""

    def user_token(self) -> str: ...
