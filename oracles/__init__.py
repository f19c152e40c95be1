"""The spec, the compiler driver, and the checks that compare the two."""
