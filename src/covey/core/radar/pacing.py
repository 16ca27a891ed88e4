"""When to look at a worktree whose worker has reported nothing."""

from dataclasses import dataclass


@dataclass
class Allowance:
    """A share of the time, of which a little can be saved up."""

    share: float
    longest_pause: float
    """Between two looks at one worktree, as long as the share allows."""
    most: float = 1.0
    _even_at: float = float("-inf")

    @property
    def free_at(self) -> float:
        return self._even_at - self.most / self.share

    def spend(self, seconds: float, now: float) -> None:
        self._even_at = max(self._even_at, now) + seconds / self.share


@dataclass
class Backoff:
    last: float
    pause: float
    """0 before the first look."""

    def due(self, allowance: Allowance) -> float:
        return max(self.last + min(self.pause, allowance.longest_pause), allowance.free_at)

    def looked(self, now: float, *, changed: bool) -> None:
        self.last, self.pause = now, 1.0 if changed else min(self.pause * 2 or 1, 3600)
