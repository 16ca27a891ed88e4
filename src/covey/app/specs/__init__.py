"""From specs to tasks, and back to the record that they are done."""
