"""The most that the parser reads. Text past a limit is refused at once."""

MAX_TEXT_SIZE = 64 * 2**20  # characters
MAX_NESTING = 100  # of regions, and of brackets
MAX_LITERAL_LENGTH = 400  # characters in an integer
MAX_RANK = 1000
# How many times its own size a text may grow through its aliases and resources.
MAX_EXPANSION = 32
