# The Python package's native modules.
