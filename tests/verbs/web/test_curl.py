import json
import subprocess
import sys

import pytest

from tests.recorded import missing
from vcli import Limits, Shell

NO_CURL = missing("curl", r"^curl 7\.88")
SCRIPTS = r"""
curl -s $U/hello $U/bytes
curl -s --url $U/hello
curl -s ${U#http://}/hello
curl -s "$U/a/../b/./c/..?q=%20&r=é#part"  | head -1 | cut -c1-16
curl -s --path-as-is $U/a/../b
curl -s $U -X DELETE -H 'X-One: 1' -H 'X-One:2' -H 'Accept:' -H 'X-Empty;' -H 'nonsense' -H 'X-Name: café'
curl -s $U -H @headers -H 'Host: example.test' -A agent -e http://from.test/ -r 2-5 -b a=1 -b 'b=2; c=3'
curl -s $U -A ''
curl -s $U -u 'me:pa:ss' ; curl -s http://a%40b:c@${U#http://}; curl -s --oauth2-bearer token $U
curl -s $U -u me:pass -H 'Authorization: mine'
curl -s $U -d a=1 -d 'b=two words' --data-raw @c --data-ascii d
curl -s $U -d ''
curl -s $U -d @data.txt; curl -s $U --data-binary @data.txt
echo piped | curl -s $U -d @- -H 'Content-Type: text/plain'
curl -s $U --data-urlencode 'q=a b&c/é~*' --data-urlencode '=x=y' --data-urlencode f@data.txt --data-urlencode 'a b'
curl -s $U --json @body.json; curl -s $U --json '{"a":' --json '1}' -X PATCH
curl -s -G "$U/find?x=0" -d a=1 --data-urlencode 'q=a b'
curl -s $U --url-query 'q=a b' --url-query +raw=%41
curl -s -GI $U/hello -d ''
curl -s $U -F a=1 -F file=@data.txt -F 'text=<body.json' --form-string 'at=@me;type=x'
curl -s $U -F 'f=@body.json;type=application/json;filename=x"y.json' -F 'g=@headers' -F 'h=hi;type=text/x'
curl -s $U -F a=1 -H 'Content-Type: multipart/form-data'
curl -s $U -F nonsense
curl -s $U -F a=1 -d b
curl -s $U -F f=@absent
curl -s -T data.txt $U/folder/ -H Expect: ; curl -s -T body.json $U/name -H Expect:
curl -s -T absent $U
curl -si $U/hello; curl -sI $U/hello
curl -s -D head.txt $U/hello; cat head.txt; curl -s -D - -o /dev/null $U/hello
curl -s -o one -o two $U/hello $U/bytes $U/digits; cat one two
curl -sO $U/hello/page.txt; cat page.txt
curl -sO $U/
curl -s -o no/such $U/hello
curl -s --create-dirs --output-dir a/b -o c/d $U/hello; cat a/b/c/d
curl -s -o empty "$U/status?code=204"; wc -c empty
curl -sOJ "$U/header?name=Content-Disposition&value=attachment;filename=%22../../given.txt%22"; cat given.txt
curl -sOJ "$U/header?name=Content-Disposition&value=attachment;filename=data.txt"; echo $?; cat data.txt
printf 0123 > part; curl -s -C - -o part $U/digits; curl -s -C - -o part $U/digits; echo $?; cat part
curl -s -C 7 $U/digits; curl -s -C 2 $U/hello
curl -s "$U/status?code=404"
curl -sSf "$U/status?code=404" 2>&1
curl -sf -o data.txt "$U/status?code=500" -w '%{http_code} %{exitcode} %{errormsg}\n'; cat data.txt
curl -sfi "$U/status?code=404"
curl -s --fail-with-body "$U/status?code=400"
curl -sf "$U/status?code=404" $U/hello
curl -s "$U/redirect?to=/hello" -w '%{redirect_url}\n'
curl -fsSLi "$U/redirect?to=hello" -w '%{num_redirects} %{url_effective} %{content_type} %{size_download}'
for code in 301 302 303 307 308; do curl -sL "$U/redirect?to=/&code=$code" -d a=1; done
for code in 302 303 307; do curl -sL -X PUT "$U/redirect?to=/&code=$code" -d a=1; done
curl -sL "$U/redirect?to=$OTHER" -u me:pass -H 'Cookie: a=1' -H 'X-Kept: 1'
curl -sL "$U/redirect?to=/" -u me:pass -e ';auto'
curl -sSL --max-redirs 3 $U/loop 2>&1
curl -sL "$U/redirect?to=file:///etc/passwd"
curl -sL -c jar $U/login; grep -v '^# ' jar | sort; curl -s -b jar $U/far/away; curl -s -b jar $U/farther
curl -s --compressed $U/packed "$U/packed?how=deflate" "$U/packed?how=bare"; curl -s $U/packed | od -An -tx1
curl -s --compressed "$U/header?name=Content-Encoding&value=gzip"
curl -s $U/hello -w '%{http_code}\t%{method} %{scheme} %{http_version} %{remote_ip} %{size_header}'
curl -s $U/hello -w '%% %header{content-type}\n'
echo '%{response_code}\n' > format; curl -s -o out -w @format $U/hello
curl -s -w '%{stderr}a%{stdout}b%{nope}' $U/hello
curl -s "$U/{a,b}/[08-10:2]" -o '#1-#2'; head -qn1 a-08 a-10 b-08 b-10
curl -s "$U/?a[0]=1"; echo $?; curl -sg "$U/?a[0]={1}"; curl -s "$U/?a[]=1"
curl -s --retry 2 --retry-delay 1 --retry-max-time 9 "$U/flaky?id=1"
curl -sf --retry 2 "$U/status?code=404"
curl -s --retry 1 --retry-connrefused $DEAD -w '%{http_code}'
curl -sf --retry 1 --retry-all-errors "$U/status?code=404"
curl -s --max-filesize 5 $U/hello
curl -sS $U/cut 2>&1 >/dev/null
curl -sS $U/raw 2>&1
curl -s "$U/raw?text=HTTP/1.1+200+OK%0d%0aTransfer-Encoding:+chunked%0d%0a%0d%0a2%0d%0ahi%0d%0a"
curl -s "$U/raw?text=HTTP/1.1+103+Early%0d%0aLink:+x%0d%0a%0d%0aHTTP/1.0+200+OK%0d%0a%0d%0auntil+the+end"
curl -s -m 0.2 --connect-timeout 5 $U/silent
curl -s -m 0.2 -o /dev/null $U/drip
curl -sN $U/drip | head -c 3
curl -s "$U/a b"; echo $?; curl -s http://; echo $?; curl -s http://127.0.0.1:99999/; echo $?; curl -s nope://x
curl -s; echo $?; curl --nope $U; echo $?; curl -m soon $U
curl -k --http1.1 --tlsv1.2 --no-progress-meter $U/hello
curl -sv $U/hello 2>&1 | grep -E '^(<|> (GET|Host|Accept))'
""".strip().splitlines()


@pytest.mark.skipif(bool(NO_CURL), reason=str(NO_CURL))
@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.slow
def test_agrees_with_the_real_curl(web, script):
    web.compare(script)


def test_posts_a_file_and_saves_the_reply(web):
    result = web.run("curl -fsS --json @body.json -o reply $U/api && tail -n1 reply")
    assert (result.stdout, result.status) == ('{"k": 1}\n', 0)


def test_a_body_that_cannot_be_read_is_not_sent_empty(web):
    before = len(web.server.requests)
    assert (web.run("curl -s $U -d @absent").status, len(web.server.requests)) == (26, before)


def test_resuming_a_whole_file_is_no_failure(web):
    assert web.run("printf 0123456789 > part; curl -sf -C - -o part $U/digits && cat part").stdout == "0123456789"


def test_a_shell_without_a_network_says_how_to_get_one(web):
    before = len(web.server.requests)
    result = Shell().run(f"curl -s {web.server.url}")
    assert result.status == 7
    assert result.stderr.count(f"--allow {web.server.host}") == 1
    assert len(web.server.requests) == before


def test_a_redirect_to_a_host_that_is_not_allowed_is_refused(web):
    result = Shell(allow=[web.server.host]).run(f"curl -L '{web.server.url}/redirect?to={web.other.url}/refused'")
    assert result.status == 7
    assert f"--allow {web.other.host}" in result.stderr
    assert "/refused" not in [request.path for request in web.other.requests]


@pytest.mark.parametrize("url", ["file:///etc/passwd", "FILE:/etc/passwd", "ftp://127.0.0.1/"])
def test_only_http_and_https(web, url):
    result = web.run(f"curl {url}")
    assert (result.stdout, result.status) == ("", 1)


@pytest.mark.parametrize(
    "flags", [r"-H $'A: 1\r\nB: 2'", r"-A $'a\nB: 2'", r"-X $'GET / HTTP/1.1\r\nB:'", r"-b $'a=1\rB: 2'", "-H 'A B: 1'"]
)
def test_text_cannot_start_a_header_of_its_own(web, flags):
    before = len(web.server.requests)
    assert web.run(f"curl {flags} $U").status == 43
    assert len(web.server.requests) == before


def test_a_false_length_is_not_sent(web):
    sent = web.run("curl -d abc -H 'Content-Length: 1' -H 'Transfer-Encoding: chunked' $U").stdout
    assert "Content-Length: 3\n" in sent and "Transfer-Encoding" not in sent


@pytest.mark.parametrize(
    ("script", "limits", "limit"),
    [
        ("curl $U/drip", Limits(seconds=0.2), "seconds"),
        ("curl --retry 9 $U/status?code=503", Limits(seconds=0.2), "seconds"),
        ("curl --compressed -o /dev/null $U/packed?zeros=9000000", Limits(value_bytes=1 << 20), "value_bytes"),
        ("curl --compressed -o big $U/packed?zeros=9000000", Limits(file_bytes=1 << 20), "file_bytes"),
        ("curl '$U/[1-999999999999]'", Limits(), "words"),
    ],
)
def test_limits_hold(web, script, limits, limit):
    assert web.run(script, limits=limits).limit == limit


def test_write_out_as_json(web):
    lines = web.run(r"curl -o /dev/null -w '%{json}\n%{header_json}' $U/hello").stdout.splitlines()
    variables, headers = map(json.loads, lines)
    assert (variables["http_code"], variables["size_download"], headers["content-type"]) == (200, 6, ["text/plain"])


def test_signs_with_keys_that_the_script_holds(web):
    sent = web.run("curl --aws-sigv4 aws:amz:eu-west-1:s3 -u id:secret $U/bucket").stdout
    assert "Authorization: AWS4-HMAC-SHA256 Credential=id/" in sent and "/eu-west-1/s3/aws4_request" in sent
    assert "--aws 127.0.0.1" in web.run("curl --aws-sigv4 aws:amz:eu-west-1:s3 $U/bucket").stderr


def test_version():
    assert Shell().run("curl -V").stdout.endswith("Protocols: http https\n")


def test_binding_the_verbs_imports_no_network_code():
    code = "import sys, vcli.verbs.web.connecting as web; web.connected(lambda: None); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-Sc", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"socket", "ssl", "vcli.host", "vcli.lib.http"} & set(loaded)
