"""From bytes to a Document. It takes what real writers produce, valid or not."""
