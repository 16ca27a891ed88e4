"""What needs a person's eye."""
