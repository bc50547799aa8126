"""What every verb is given: its Call, streams, option parsing, POSIX regexes, printf."""
