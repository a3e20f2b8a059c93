"""LML's components (table, nodedisplay, usagebar), and the same components over a Snapshot."""
