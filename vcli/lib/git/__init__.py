"""Git's file formats and algorithms. They know nothing of where the bytes come from."""
