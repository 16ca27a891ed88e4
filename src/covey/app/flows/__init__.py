"""The steps before and around a build: the plan, the spec tests and the RED check."""
