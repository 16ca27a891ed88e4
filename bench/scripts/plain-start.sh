#!/bin/sh
# Usage: plain-start.sh FOLDER SETUP AGENT BRANCH...
# The least that a launcher does: a worktree and a tmux window for each branch in turn.
set -eu
folder=$1 setup=$2 agent=$3
shift 3
open=new-session
for branch; do
    git worktree add --quiet -b "$branch" "$folder/$branch"
    (cd "$folder/$branch" && eval "$setup")
    # Given more than one word, tmux runs the command without a shell.
    tmux "$open" -d -n "$branch" -c "$folder/$branch" "$agent" "$branch"
    open=new-window
done
