"""html2text."""
