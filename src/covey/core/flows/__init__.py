"""Plans, frozen tests, and the steps on the way to a build."""
