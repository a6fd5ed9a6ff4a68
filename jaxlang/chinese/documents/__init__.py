"""The prose in a document, apart from its markup, code, addresses and Japanese."""
