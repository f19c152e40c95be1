"""Finding, probing and running a compiler. Nothing else starts a process."""
