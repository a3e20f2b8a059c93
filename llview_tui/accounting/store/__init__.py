"""The SQLite file of accounting records: how they get in, and how they are added up."""
