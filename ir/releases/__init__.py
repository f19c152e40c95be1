"""What changed between releases. Its interface is `ir.spelling`."""
