"""LML files as a source: one that is followed, a folder of them, or a site's published one."""
