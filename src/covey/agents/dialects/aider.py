"""Aider."""

import re
from collections.abc import Iterator

from covey.agents.dialect import Dialect
from covey.agents.failures import failure
from covey.core.launch import Extras, Launch
from covey.core.transcript import Happening, Named, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage

_NUMBER = r"(\d{1,9}(?:\.\d{1,9})?)"
_REPORT = rf"Tokens: {_NUMBER}(k?) sent,.* {_NUMBER}(k?) received\."
_COST = rf"(?:Tokens: .*)?Cost: \${_NUMBER} message"


class Aider(Dialect):
    def extras(self, launch: Launch) -> Extras:
        """A conversation is a file, by default in the worktree, as are its caches."""
        history = f"{launch.scratch}/{launch.task.conversation.id}"
        args = ["--chat-history-file", f"{history}.md", "--input-history-file", f"{history}.input"]
        files = {}
        if launch.instructions and launch.agent.prompt_injection == "dialect":
            files["instructions.md"] = launch.instructions
            args += ["--read", f"{launch.scratch}/instructions.md"]
        if launch.task.headless and launch.level != "manual" and launch.gate_commands:
            tests = " && ".join(f"({command}\n)" for command in launch.gate_commands)
            args += ["--auto-test", f"--test-cmd={tests}"]
        caches = {f".aider.tags.cache.v{version}/.gitignore": "*\n" for version in (3, 4)}
        return Extras(args=tuple(args), files=caches, scratch_files=files)

    def read(self, line: str) -> Iterator[Happening]:
        """It exits 0 after an error of the model's, and reports tokens after each good reply."""
        if cost := re.match(_COST, line):
            yield Spent(Usage(usd=float(cost[1])))
        if report := re.match(_REPORT, line):
            yield Spent(Usage(_count(report[1], report[2]), _count(report[3], report[4])))
            yield Outcome("done")
        elif edit := re.match(r"Applied edit to (.+)", line):
            yield UsedTool("edit", edit[1])
        elif model := re.match(r"(?:Main model|Model): (\S+) with ", line):
            yield Named("", model[1])
        elif not cost:
            yield Said(line)
        if re.match(r"litellm\.\w+Error", line):
            yield failure(line)


def _count(number: str, thousands: str) -> int:
    return round(float(number) * (1000 if thousands else 1))
