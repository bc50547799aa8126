"""wget's flags. The work is in a module that is imported when it first runs."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.core.verb import Verb
from vcli.verbs.web import count, offline, seconds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.web import Send

_OPTIONS = (
    Option("-i", "--input-file", value="FILE", help="also fetch the URLs in FILE"),
    Option("-O", "--output-document", value="FILE", help="write everything to FILE, or to stdout for -"),
    Option("-P", "--directory-prefix", value="DIR", default="", help="save the files in DIR"),
    Option("-c", "--continue", dest="resume", help="fetch only what a file lacks"),
    Option("--no-clobber", help="leave a file that exists alone (-nc)"),
    Option("--content-disposition", help="use the file name that the server gives"),
    Option("--content-on-error", help="save the body of an error too"),
    Option("--spider", help="only check that the URL is there"),
    Option("--header", value="LINE", repeat=True, help="add a header"),
    Option("-U", "--user-agent", value="TEXT", default="Wget/1.21 (vcli)", help="the User-Agent header"),
    Option("--referer", value="URL", help="the Referer header"),
    Option("--user", "--http-user", value="NAME", help="log in as NAME"),
    Option("--password", "--http-password", value="TEXT", default="", help="with this password"),
    Option("--method", value="METHOD", help="the method"),
    Option("--post-data", "--body-data", value="TEXT", help="send TEXT as the body"),
    Option("--post-file", "--body-file", value="FILE", help="send FILE as the body"),
    Option("-t", "--tries", value="N", default=20, convert=count, help="attempts at a cut download; 0 is no end"),
    Option("--waitretry", value="SECONDS", default=10, convert=seconds, help="the longest wait between them"),
    Option("--retry-connrefused", help="also retry a refused connection"),
    Option("-T", "--timeout", value="SECONDS", convert=seconds, help="the longest silence"),
    Option("--max-redirect", value="N", default=20, convert=count, help="follow at most N redirects"),
    Option("--no-check-certificate", help="do not check the certificate"),
    Option("-q", "--quiet", help="print no messages"),
    Option("--no-verbose", help="print one line a file, as is always so (-nv)"),
    Option("-n", value="v|c", repeat=True, dest="no", help="-nv is --no-verbose, and -nc is --no-clobber"),
    Option("-S", "--server-response", help="show the response's headers on stderr"),
    Option("--show-progress", help="there is never a meter"),
)


def wget_on(send: Send) -> Verb:
    def work(call: Call) -> int:
        from vcli.verbs.web.wget_download import download_all

        return download_all(call, send)

    return Verb("wget", "Download files over HTTP", work, _OPTIONS, usage="URL...", failure_status=2)


wget = wget_on(offline)
