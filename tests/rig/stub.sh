#!/bin/sh
# A stand-in agent. It records how it was called, then runs the script that the test wrote for its
# task and phase; without one it adds a file named after the task.
#   stub.sh [--headless] [--session ID | --resume ID] [-- PROMPT]
task=$(printf %s "$COVEY_TASK" | tr / -)
mkdir -p "$HOME/calls/$task"
call=$HOME/calls/$task/$(ls "$HOME/calls/$task" | wc -l | tr -d ' ')
mkdir "$call"
printf '%s\0' "$@" >"$call/args"
env -0 >"$call/env"
echo $$ >"$call/pid"
headless=
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    [ "$1" = --headless ] && headless=1
    shift
done
if [ -n "$headless" ]; then cat >"$call/prompt"; elif [ $# -gt 0 ]; then printf %s "$2" >"$call/prompt"; fi
touch "$call/ready"

script=$HOME/scripts/$task.$COVEY_PHASE
if [ -e "$script" ]; then
    . "$script"
elif [ -n "$headless" ] && [ "$COVEY_PHASE" = build ]; then
    echo "$COVEY_TASK" >"$task.txt"
fi
[ -n "$headless" ] || exec cat >>"$call/typed"
