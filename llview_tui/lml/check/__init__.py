"""Checks an LML document against the format's rules, and against an XSD if one is given."""
