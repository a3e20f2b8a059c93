"""OGF usage records (GFD.98) and their dialects, read and written."""
