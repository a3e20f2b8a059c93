"""The ssh program as a client: one master connection, and a process for each command."""
