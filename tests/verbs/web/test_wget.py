import pytest

from tests.recorded import missing
from vcli import Shell

NO_WGET = missing("wget", r"^GNU Wget 1\.21")
SCRIPTS = r"""
wget -qO- $U/hello $U/bytes
wget -q $U/hello $U/hello $U/ "$U/hello/a%20b%2Fc" "$U/status?code=200&body=a/b"; ls
wget -q -O both $U/hello $U/digits; cat both
wget -q -P a/b $U/hello; cat a/b/hello
wget -q -O no/such $U/hello
echo old > hello; wget -nv -nc $U/hello; wget --no-verbose --no-clobber $U/hello; echo $?; cat hello*
wget -q -nc -O data.txt $U/hello; echo $?; cat data.txt
printf 0123 > digits; wget -qc $U/digits; wget -q --continue $U/digits; echo $?; cat digits*
printf hel > hello; wget -qc $U/hello; cat hello
printf '%s\r\n' $U/hello $U/digits > list; wget -qO- -i list
wget -q --content-disposition "$U/header?name=Content-Disposition&value=attachment;filename=%22../given%22"; cat given
wget -q "$U/status?code=404"; echo $?; ls
wget -qO- --content-on-error "$U/status?code=500"
wget -qO- $U/private; echo $?; wget -qO- --user me --password pass $U/private
wget -q --spider $U/hello; echo $?; wget -q --spider "$U/status?code=404"; echo $?; ls
wget -qO- --header 'X-A: 1' --header 'Accept: text/html' -U agent --referer http://from.test/ $U
wget -qO- --post-data 'a=1&b=2' $U; wget -qO- --post-file data.txt --header Content-Type:text/plain $U
wget -qO- --method put --body-data x $U
wget -qO- "$U/redirect?to=/hello"; wget -qO- --post-data a "$U/redirect?to=/&code=307"
wget -q --max-redirect 2 $U/loop
wget -qO- --waitretry 0 $U/cut
wget -qO- -t 1 $U/cut
wget -q -T 0.2 --tries 1 $U/silent
wget -q --retry-connrefused -t 2 --waitretry 0 $DEAD
wget -qO- "$U/status?code=404" $DEAD $U/hello
wget -qS -O /dev/null $U/hello 2>&1
wget -q --show-progress --no-check-certificate -O- $U/hello
wget -q nope://x; echo $?; wget --nope $U; echo $?; wget >/dev/null
""".strip().splitlines()


@pytest.mark.skipif(bool(NO_WGET), reason=str(NO_WGET))
@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.slow
def test_agrees_with_the_real_wget(web, script):
    web.compare(script)


def test_says_where_it_saved_the_file(web):
    result = web.run("wget $U/hello && cat hello")
    assert (result.stdout, result.stderr) == ("hello\n", f'URL:{web.server.url}/hello [6] -> "hello"\n')


def test_a_shell_without_a_network_says_how_to_get_one(web):
    result = Shell().run(f"wget -q {web.server.url}")
    assert result.status == 4
    assert f"--allow {web.server.host}" in result.stderr
