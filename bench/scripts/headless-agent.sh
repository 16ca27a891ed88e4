#!/bin/sh
# Covey's agent: takes 2 s to create the file that the prompt on stdin asks for.
set -eu
file=$(sed -n 's/.*Create \(t[0-9]*\.txt\).*/\1/p' | head -n 1)
sleep 2
echo "$file" >"$file"
