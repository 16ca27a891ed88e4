"""The broker process: one HTTP app on a private Unix socket and a loopback port."""
