#!/bin/sh
# A test suite that takes 2 s and counts its runs. It fails on BAD, and on both halves of the pair.
echo run >>"$HOME/test-runs"
sleep 2
[ ! -e BAD ] && ! { [ -e PAIR_A ] && [ -e PAIR_B ]; }
