"""How the session looks, as tmux commands.

A pane is born in a window of its own, and the server then picks the window to move it to. So
nothing has to be read first, and no text of the user's is part of a format or a nested command.
"""

import shlex
import shutil

from covey.adapters.tmux.client import Order, script
from covey.core.config.schema import Config, Layout

_LEAST_COLUMNS, _LEAST_LINES = 39, 10

_ENDED = "ended#{?pane_dead_status, (#{pane_dead_status}),}: #{@covey_again} goes on"
_LABELS = {
    "pane-border-status": "top",
    "pane-border-format": f" #{{?pane_dead,{_ENDED},#{{@covey_label}}}} ",
}
_BORDERS = _LABELS | {"pane-border-lines": "double", "pane-active-border-style": "fg=cyan,bold"}
_WINDOW = {
    "@covey_panes": "1",
    "automatic-rename": "on",
    "automatic-rename-format": "#{=/20/…:@covey_label}"
    "#{?#{==:#{window_panes},1},,+#{e|-:#{window_panes},1}}",
}


def session(name: str, tag: str, run: Order) -> list[Order]:
    columns, lines = shutil.get_terminal_size((200, 50))
    target, size = f"={name}:", ("-x", str(columns), "-y", str(lines))
    # tmux's own limit would cut the name short.
    longer = script(("set-option", "-t", target, "status-left-length", "40"))
    return [
        ("new-session", "-s", name, *size, *run),
        # tmux 3.2 ignores the size for the first window. Resizing pins it, so that is undone.
        ("resize-window", "-t", target, *size),
        ("set-option", "-w", "-u", "-t", target, "window-size"),
        *_set(target, {"@covey": tag, "destroy-unattached": "off"}),
        ("if-shell", "-F", "-t", target, "#{==:#{status-left-length},10}", longer),
    ]


def dress(pane: str, label: str, config: Config) -> list[Order]:
    """For a pane that is still alone in its window."""
    own = {
        "@covey_task": label,
        # Where tmux draws text, # begins a style.
        "@covey_label": label.replace("#", "##"),
        "@covey_again": f"`covey start {shlex.quote(label)}`".replace("#", "##"),
        "remain-on-exit": "on",
        # tmux would write it on the bottom row, and a smaller pane then loses the top ones.
        "remain-on-exit-format": "",
        # Also where labels are on already: setting an option is what has the border drawn again.
        "pane-died": script(*(("set-option", "-w", *option) for option in _LABELS.items())),
    }
    fewer = ("if-shell", "-F", "#{e|<:#{window_panes},#{@covey_panes}}", script(_tile()))
    count = ("set-option", "-w", "-F", "@covey_panes", "#{window_panes}")
    window = _WINDOW | {"window-layout-changed": script(fewer, count)}
    if config.layout.border_affordances:
        window |= _BORDERS
    return [
        *_set(pane, {"mouse": "on" if config.mouse else "off"}),
        *_set(pane, window, "-w"),
        *_set(pane, own, "-p"),
    ]


def place(pane: str, layout: Layout) -> Order:
    """Move it to the first window of workers that has room, unless that is its own."""
    across = f"#{{e|/:#{{window_width}},{_LEAST_COLUMNS}}}"
    down = f"#{{e|/:#{{window_height}},{_LEAST_LINES}}}"
    # A tiled window has as many rows as columns, or one more.
    fit = f"#{{e|*:{_least(across, down)},{_least(down, f'#{{e|+:{across},1}}')}}}"
    room = f"#{{e|<:#{{window_panes}},{_least(fit, str(layout.panes_per_window))}}}"
    # Joining would end a zoom, under the eyes of the person who asked for it.
    free = f"#{{?window_zoomed_flag,0,#{{&&:#{{@covey_panes}},{room}}}}}"
    first = f"#{{s/ .*//:#{{W:#{{?{free},#{{window_id}} ,}}}}}}"
    # run-shell expands formats once, so those that are for after the move are escaped.
    tile = script(_tile("-t", "PANE")).replace("#", "##").replace("PANE", '"#{pane_id}"')
    join = f"join-pane -d -f -s '#{{pane_id}}' -t '{first}.bottom-right' ; {tile}"
    elsewhere = f"#{{&&:{first},#{{!=:{first},#{{window_id}}}}}}"
    return ("if-shell", "-F", "-t", pane, elsewhere, script(("run-shell", "-C", "-t", pane, join)))


def _tile(*target: str) -> Order:
    """Two panes stand side by side where both stay wide, which `tiled` never has them do."""
    pair = "#{&&:#{==:#{window_panes},2},#{e|>=:#{window_width},120}}"
    layouts = (script(("select-layout", *target, name)) for name in ("even-horizontal", "tiled"))
    return ("if-shell", "-F", *target, pair, *layouts)


def _least(one: str, other: str) -> str:
    return f"#{{?#{{e|<:{one},{other}}},{one},{other}}}"


def _set(target: str, options: dict[str, str], *scope: str) -> list[Order]:
    """An option that this tmux does not have is passed over."""
    return [("set-option", "-q", *scope, "-t", target, *option) for option in options.items()]
