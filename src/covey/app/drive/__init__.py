"""The loop behind `covey go`."""
