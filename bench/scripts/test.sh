#!/bin/sh
# A test suite that takes 2 s, passes, and counts its runs.
echo run >>"$HOME/test-runs"
sleep 2
