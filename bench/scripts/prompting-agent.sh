#!/bin/sh
# An interactive agent at rest. It shows each line that is written to its FIFO.
mkfifo "$HOME/$COVEY_TASK.fifo"
printf 'ready> '
echo $$ >>"$HOME/signals"
while :; do
    read -r line <"$HOME/$COVEY_TASK.fifo"
    printf '\n%s' "$line"
done
