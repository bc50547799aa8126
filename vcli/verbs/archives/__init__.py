"""Verbs for archives, compression, encodings and checksums."""

# Module: the verbs that it declares.
VERBS = {
    "checksums": "cksum sum",
    "compressors": "bunzip2 bzcat bzip2 gunzip gzip unxz xz xzcat zcat",
    "digests": "b2sum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum",
    "encodings": "base32 base64",
    "tar.command": "tar",
    "unzip": "unzip zipinfo",
    "wrappers": "bzgrep xzgrep zcmp zdiff zegrep zfgrep zgrep zless",
    "zip": "zip",
}
