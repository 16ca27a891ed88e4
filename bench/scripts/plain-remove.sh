#!/bin/sh
# Usage: plain-remove.sh FOLDER BRANCH...
# Undoes plain-start.sh for each branch in turn.
set -eu
folder=$1
shift
for branch; do
    tmux kill-window -t ":=$branch"
    git worktree remove "$folder/$branch"
done
