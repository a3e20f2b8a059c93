"""What our servers and their clients share: users, passwords, TLS and limits."""
