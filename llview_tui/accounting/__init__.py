"""What jobs have used: logs go through parsers and policies into a store, and out as reports."""
