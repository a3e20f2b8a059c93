"""asyncssh as a client. Importing it takes 300 ms, so nothing imports this package at start-up."""

import warnings

# asyncssh touches DSA as it loads, and the warnings would land in the middle of the screen.
warnings.filterwarnings("ignore", message=".*DSA.* deprecated")
