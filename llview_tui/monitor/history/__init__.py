"""My jobs across restarts: the store, what fills it, and the accounting behind it."""
