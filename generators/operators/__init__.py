"""A generator for each operator, one family a file. What they make is valid."""
