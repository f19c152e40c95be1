"""Makes a failing case small and plain, and keeps it failing in the same way."""
