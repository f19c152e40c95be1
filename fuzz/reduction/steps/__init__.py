"""Ways to simplify a case. Each module here has `STEPS`.

A step yields candidates, the boldest first. They need not be valid: the search drops those that
break a new rule. Each must be simpler than its source, so that the search ends.
"""
