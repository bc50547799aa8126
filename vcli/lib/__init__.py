"""Libraries that know nothing of Call: regexes, diff, printf, dates, the types of HTTP."""
