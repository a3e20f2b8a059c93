"""The resource-manager model: what a cluster consists of. No I/O."""
