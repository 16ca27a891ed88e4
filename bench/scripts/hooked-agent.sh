#!/bin/sh
# An interactive agent that leaves a script behind with which its hook can be called; then waits.
{
    export -p | grep ' COVEY_'
    echo "echo '{\"hook_event_name\": \"PostToolUse\", \"tool_name\": \"Edit\"}' | $COVEY_HOOK"
} >"$HOME/$COVEY_TASK.draft"
mv "$HOME/$COVEY_TASK.draft" "$HOME/$COVEY_TASK.hook"
exec sleep 600
