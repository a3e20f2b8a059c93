"""The tabs of an LML document: its components as panes that light each other up."""
