"""The parts of the parser. Its interface is `ir.parser`."""
