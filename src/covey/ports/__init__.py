"""What the use cases need from outside systems, in Covey's words."""
