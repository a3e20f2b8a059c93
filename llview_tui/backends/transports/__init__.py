"""Ways to run a command on the cluster: here, through asyncssh, or through the system's ssh."""
