"""Run many AI coding agents on one git repository and land their work safely."""
