"""Reports: what they consist of, how they are made, and the formats in which they are written."""
