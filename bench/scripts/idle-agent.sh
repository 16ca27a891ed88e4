#!/bin/sh
# An interactive agent: signals that it runs, and whether its worktree was ready; then waits.
if [ -e "$BENCH_READY_FILE" ]; then state=ready; else state=early; fi
echo "$$ $state" >>"$HOME/signals"
exec sleep 600
