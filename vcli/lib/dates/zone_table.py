"""The well-known IANA zones, from the public-domain tz database."""

# Today's switches to summer time and back: those of each era, by its first year.
EARLIER_SWITCHES = {
    "M3.2.0,M11.1.0": {
        0: "M4.5.0,M10.5.0",
        1974: "J6,M10.5.0",
        1975: "M2.5.0,M10.5.0",
        1976: "M4.5.0,M10.5.0",
        1987: "M4.1.0,M10.5.0",
        2007: "M3.2.0,M11.1.0",
    },
    "M3.5.0,M10.5.0/3": {0: "M3.5.0,M9.5.0/3", 1996: "M3.5.0,M10.5.0/3"},
}

# A POSIX rule, then the zones that follow it, each with the first year in which it holds.
_TABLE = """
EST5EDT,M3.2.0,M11.1.0 America/New_York:1955 America/Detroit:1976 America/Toronto:1976 America/Montreal:1976
EST5EDT,M3.2.0,M11.1.0 America/Indiana/Indianapolis:2006 US/Eastern:1955 Canada/Eastern:1976
CST6CDT,M3.2.0,M11.1.0 America/Chicago:1955 America/Winnipeg:2006 US/Central:1955
MST7MDT,M3.2.0,M11.1.0 America/Denver:1965 America/Edmonton:1976 US/Mountain:1965
PST8PDT,M3.2.0,M11.1.0 America/Los_Angeles:1967 America/Vancouver:1976 US/Pacific:1967 Canada/Pacific:1976
MST7 America/Phoenix:1968 US/Arizona:1968 MST:1900
AKST9AKDT,M3.2.0,M11.1.0 America/Anchorage:1984 US/Alaska:1984
AST4ADT,M3.2.0,M11.1.0 America/Halifax:1976
NST3:30NDT,M3.2.0,M11.1.0 America/St_Johns:2012
CST6 America/Regina:1961 America/Mexico_City:2023 America/Costa_Rica:1993
<-05>5 America/Bogota:1994 America/Lima:1995
<-04>4 America/Caracas:2017
<-04>4<-03>,M9.1.6/24,M4.1.6/24 America/Santiago:2023
<-03>3 America/Sao_Paulo:2020 America/Argentina/Buenos_Aires:2010 America/Buenos_Aires:2010 America/Montevideo:2016
EST5 America/Panama:1909 America/Jamaica:1984 EST:1900
AST4 America/Puerto_Rico:1946
HST10 US/Hawaii:1948 Pacific/Honolulu:1948 HST:1
GMT0BST,M3.5.0/1,M10.5.0 Europe/London:1996
IST-1GMT0,M10.5.0,M3.5.0/1 Europe/Dublin:1996
WET0WEST,M3.5.0/1,M10.5.0 Europe/Lisbon:1997
CET-1CEST,M3.5.0,M10.5.0/3 Europe/Paris:1981 Europe/Berlin:1981 Europe/Madrid:1981 Europe/Rome:1981
CET-1CEST,M3.5.0,M10.5.0/3 Europe/Amsterdam:1981 Europe/Brussels:1981 Europe/Vienna:1981 Europe/Zurich:1981
CET-1CEST,M3.5.0,M10.5.0/3 Europe/Stockholm:1981 Europe/Oslo:1981 Europe/Copenhagen:1981 Europe/Warsaw:1988
CET-1CEST,M3.5.0,M10.5.0/3 Europe/Prague:1981 Europe/Budapest:1984 Europe/Belgrade:1983 CET:1981
EET-2EEST,M3.5.0/3,M10.5.0/4 Europe/Helsinki:1996 Europe/Athens:1996 Europe/Bucharest:1997 Europe/Sofia:1997
EET-2EEST,M3.5.0/3,M10.5.0/4 Europe/Kyiv:1997 Europe/Kiev:1997 Europe/Riga:2001 Europe/Tallinn:2002 Europe/Vilnius:2003
EET-2EEST,M3.5.0/3,M10.5.0/4 EET:1996
MSK-3 Europe/Moscow:2015
<+03>-3 Europe/Minsk:2012 Europe/Istanbul:2017 Asia/Riyadh:1948 Asia/Qatar:1973 Asia/Baghdad:2008
JST-9 Asia/Tokyo:1952 Japan:1952
KST-9 Asia/Seoul:1989
CST-8 Asia/Shanghai:1992 Asia/Taipei:1980
HKT-8 Asia/Hong_Kong:1980
<+08>-8 Asia/Singapore:1983 Asia/Kuala_Lumpur:1983 Singapore:1983
PST-8 Asia/Manila:1991
WIB-7 Asia/Jakarta:1965
<+07>-7 Asia/Bangkok:1921 Asia/Ho_Chi_Minh:1976
<+0630>-6:30 Asia/Yangon:1946
<+06>-6 Asia/Dhaka:2011
<+0545>-5:45 Asia/Kathmandu:1987
IST-5:30 Asia/Kolkata:1946 Asia/Calcutta:1946
<+0530>-5:30 Asia/Colombo:2007
PKT-5 Asia/Karachi:2010
<+05>-5 Asia/Tashkent:1992
<+0430>-4:30 Asia/Kabul:1946
<+04>-4 Asia/Dubai:1921
<+0330>-3:30 Asia/Tehran:2023
IST-2IDT,M3.4.4/26,M10.5.0 Asia/Jerusalem:2013
AEST-10AEDT,M10.1.0,M4.1.0/3 Australia/Sydney:2008 Australia/Melbourne:2008 Australia/Hobart:2008
AEST-10 Australia/Brisbane:1993
ACST-9:30ACDT,M10.1.0,M4.1.0/3 Australia/Adelaide:2008
AWST-8 Australia/Perth:2010
ACST-9:30 Australia/Darwin:1945
NZST-12NZDT,M9.5.0,M4.1.0/3 Pacific/Auckland:2008
ChST-10 Pacific/Guam:2001
<+1245>-12:45<+1345>,M9.5.0/2:45,M4.1.0/3:45 Pacific/Chatham:2008
<+14>-14 Pacific/Kiritimati:1996
EET-2EEST,M4.5.5/0,M10.5.4/24 Africa/Cairo:2023
SAST-2 Africa/Johannesburg:1945
WAT-1 Africa/Lagos:1920
EAT-3 Africa/Nairobi:1943
GMT0 Africa/Accra:1957 Atlantic/Reykjavik:1969 Etc/GMT:1 GMT:1
CET-1 Africa/Algiers:1982
UTC0 Etc/UTC:1 Universal:1 Zulu:1
"""
NAMED = {
    name: (rule, int(since))
    for rule, *zones in map(str.split, _TABLE.strip().splitlines())
    for name, since in (zone.split(":") for zone in zones)
} | {f"Etc/GMT{hours:+}": (f"<{-hours:+03}>{hours}", 1) for hours in range(-14, 13) if hours}
