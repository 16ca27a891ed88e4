"""What a checkout needs beyond its tracked files: env files, ports, caches, setup and hooks."""
