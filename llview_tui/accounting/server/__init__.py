"""`acct serve`: uploads, queries and a web page, and the clients of the first two."""
