"""tar. The standard tarfile module reads and writes the headers; the files go through the virtual filesystem."""
