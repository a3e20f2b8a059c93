"""Raw LML: jobs, nodes and queues as objects with information, to and from a Snapshot."""
