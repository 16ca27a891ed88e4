#!/bin/sh
# bernstein's agent: takes 2 s for each task in the prompt, which is the last argument.
# It reports them all at the end, because one report can cost the agent its worktree.
set -eu
for prompt; do :; done
tasks=$(printf '%s\n' "$prompt" |
    sed -n 's/^### Task [0-9]*: Create \(t[0-9]*\.txt\) (id=\(.*\))$/\1:\2/p' | sort -u)
for task in $tasks; do
    file=${task%%:*}
    sleep 2
    echo "$file" >"$file"
    git add "$file"
    git commit -qm "Create $file"
done
for task in $tasks; do
    bernstein task complete "${task#*:}" --summary Done
done
