"""Valid programs, faults to put into them, and pass pipelines."""
