"""Stand-ins for other libraries' modules: `from topomatch.compat import process`."""
