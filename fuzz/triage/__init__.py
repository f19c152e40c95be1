"""Taking a file or a stored case through a compiler."""
