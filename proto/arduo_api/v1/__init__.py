"""Version 1 of the contracts. The Python files here are generated: run `make stubs`."""
