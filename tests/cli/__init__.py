"""The commands that use a store, tested through the real binary."""
