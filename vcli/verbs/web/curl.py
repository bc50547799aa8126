"""curl's flags. The work is in modules that are imported when it first runs."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.core.verb import Verb
from vcli.verbs.web import count, offline, seconds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.web import Send

_OPTIONS = (
    # The request
    Option("--url", value="URL", repeat=True, help="a URL, as an operand is"),
    Option("-X", "--request", value="METHOD", help="the method"),
    Option("-I", "--head", help="ask for the headers only"),
    Option("-H", "--header", value="LINE", repeat=True, help="add a header, or those in @FILE; 'Name:' removes one"),
    Option("-A", "--user-agent", value="TEXT", default="curl/8.0 (vcli)", help="the User-Agent header"),
    Option("-e", "--referer", value="URL", default="", help="the Referer header"),
    Option("-r", "--range", value="FROM-TO", help="ask for these bytes only"),
    Option("-b", "--cookie", value="DATA", repeat=True, help="send NAME=VALUE, or the cookies in a file"),
    Option("-u", "--user", value="USER:PASSWORD", help="log in"),
    Option("--oauth2-bearer", value="TOKEN", help="log in with a token"),
    Option("--aws-sigv4", value="SCOPE", help="sign the request for aws:amz:REGION:SERVICE"),
    Option("--url-query", value="DATA", repeat=True, help="add to the query, encoded as by --data-urlencode"),
    Option("-g", "--globoff", help="take {} and [] in URLs as they are"),
    Option("--path-as-is", help="keep /./ and /../ in the path"),
    # Its body
    Option("-d", "--data", "--data-ascii", value="DATA", help="post DATA, or @FILE without its line ends"),
    Option("--data-binary", value="DATA", help="post DATA, or @FILE as it is"),
    Option("--data-raw", value="DATA", help="post DATA, even if it starts with @"),
    Option("--data-urlencode", value="DATA", help="post [NAME=]TEXT or [NAME]@FILE, encoded"),
    Option("--json", value="DATA", help="post DATA or @FILE as JSON"),
    Option("-G", "--get", help="put the data in the query instead"),
    Option("-F", "--form", value="NAME=VALUE", help="post a multipart field; @FILE attaches, <FILE inserts"),
    Option("--form-string", value="NAME=TEXT", help="post a multipart field as it is"),
    Option("-T", "--upload-file", value="FILE", repeat=True, help="PUT a file"),
    # The transfer
    Option("-L", "--location", help="follow redirects"),
    Option("--max-redirs", value="N", default=50, convert=int, help="follow at most N"),
    Option("-m", "--max-time", value="SECONDS", convert=seconds, help="time for one attempt"),
    Option("--connect-timeout", value="SECONDS", convert=seconds, help="time to connect"),
    Option("--max-filesize", value="BYTES", convert=count, help="refuse a larger body"),
    Option("--retry", value="N", default=0, convert=count, help="try again after a timeout, 408, 429 or 5xx"),
    Option("--retry-delay", value="SECONDS", default=0, convert=count, help="wait this long, not 1, 2, 4..."),
    Option("--retry-max-time", value="SECONDS", convert=seconds, help="start no retry after this long"),
    Option("--retry-connrefused", help="also retry a refused connection"),
    Option("--retry-all-errors", help="retry whatever failed"),
    Option("--compressed", help="ask for a compressed body, and unpack it"),
    Option("-k", "--insecure", help="do not check the certificate"),
    Option("--http1.1", help="use HTTP/1.1, as is always so"),
    Option("--tlsv1.2", help="use TLS 1.2 or later, as is always so"),
    # The output
    Option("-o", "--output", value="FILE", repeat=True, help="write the body to FILE"),
    Option("-O", "--remote-name", dest="output", const=None, repeat=True, help="write to the URL's file name"),
    Option("-J", "--remote-header-name", help="with -O, prefer the name that the server gives"),
    Option("--output-dir", value="DIR", default="", help="the folder for -o and -O"),
    Option("--create-dirs", help="make the output's folders"),
    Option("-C", "--continue-at", value="OFFSET", help="resume at OFFSET, or with - at the output's end"),
    Option("-i", "--include", help="write the headers before the body"),
    Option("-D", "--dump-header", value="FILE", help="write the headers to FILE"),
    Option("-c", "--cookie-jar", value="FILE", help="write the cookies to FILE"),
    Option("-w", "--write-out", value="FORMAT", default="", help="print FORMAT at the end, such as %{http_code}"),
    Option("-f", "--fail", help="exit with 22 and no body on a status of 400 or more"),
    Option("--fail-with-body", help="the same, with the body"),
    Option("-s", "--silent", help="print no errors"),
    Option("-S", "--show-error", help="print errors in spite of -s"),
    Option("-v", "--verbose", help="show the request's and the response's headers on stderr"),
    Option("-N", "--no-buffer", help="write the body as it comes, as is always so"),
    Option("--no-progress-meter", "-#", "--progress-bar", help="there is never a meter"),
    Option("-V", "--version", help="print the version"),
)


def curl_on(send: Send) -> Verb:
    def work(call: Call) -> int:
        from vcli.verbs.web.curl_transfer import transfer_all

        return transfer_all(call, send)

    return Verb("curl", "Make HTTP requests", work, _OPTIONS, usage="URL...", failure_status=2)


curl = curl_on(offline)
