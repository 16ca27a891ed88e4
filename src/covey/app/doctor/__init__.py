"""`covey doctor`: checks that change nothing, each with a remedy."""
