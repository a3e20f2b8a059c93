"""From a Snapshot or a Document to XML that is valid against the LML schema."""
