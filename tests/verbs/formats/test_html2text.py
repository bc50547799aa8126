import random
import re

import pytest

from vcli import Limits, Shell


def text_of(page, flags=""):
    result = Shell({"/p": page}).run(f"html2text {flags} < /p")
    assert (result.status, result.stderr) == (0, "")
    return result.stdout.removesuffix("\n")


@pytest.mark.parametrize(
    "page, text",
    [
        ("<title>T</title><style>a{}</style><script>'<p>x'</script><h2>A <b>b</b></h2>c<!-- d -->", "T\n\n## A b\n\nc"),
        ("<p>a\r\n  b<br>c &amp;&nbsp;&eacute; 1 < 2<p>d<hr>e &amp", "a b\nc & é 1 < 2\n\nd\n\n---\n\ne &"),
        ("<svg><title>icon</title></svg><template><p>x</template><noscript>y</noscript>", "y"),
        ("<ul><li>a<ol start=9><li>b<li>c</ol><li><p>d</p></ul>", "- a\n  9. b\n  10. c\n- d"),
        ("see<a href='/a b'> it </a>or <a href='#x'>x</a> <a href=u>u</a>", "see [it](/a%20b) or x <u>"),
        ("<base href='http://h/d/'><a href=a><img alt=i src=../i></a>", "[![i](http://h/i)](http://h/d/a)"),
        ("<a href=u><h3>T</h3>more</a><img alt=x src='data:,1'><img src=y>", "### T\n\nmore\n\n<u>\n\nx"),
        ("<pre><code>\nif a:\n  <i>b</i> ```\n</code></pre><code>c</code>", "````\nif a:\n  b ```\n````\n\n`c`"),
        ("<blockquote>a<p>b</blockquote>10<sup>3</sup> <del>5</del>", "> a\n>\n> b\n\n10^3 ~~5~~"),
        (
            "<table><caption>C<tr><th>a<th>b<tr><td>1|2<td>x<br>y</table>",
            "C\n\n| a | b |\n| --- | --- |\n| 1\\|2 | x y |",
        ),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<tbody><tr><td><td>c<tr><td>d</table>",
            "| a | b |  |\n| --- | --- | --- |\n| a |  | c |\n| d |",
        ),
        ("<table><tr><td>a<td><table><tr><td>b<td>c</table></table>", "a\n\n| b | c |\n| --- | --- |"),
        ("<table><tfoot><tr><td>c<td>d<tbody><tr><td>a<td>b</table>", "| a | b |\n| --- | --- |\n| c | d |"),
        ("<a href='?a&region=1&amp;copy=2&times[]=3'>&copy</a>", "[©](?a&region=1&copy=2&times[]=3)"),
        ("a<br/>b</br>c</p>d", "a\nb\nc\n\nd"),
        ("<input type=checkbox checked>a <input type=radio>b<button>c</button><button>d", "[x] a [ ] b c d"),
        ("<![if x]>a<![what]>b\x1b[31m&#27;</div><a href='", "ab[31m"),
        ("<div>" * 3000 + "deep<script>x</script>", "deep"),
        ("\ufeffé".encode(), "é"),
        (b"caf\xe9 \x93", "café “"),
        ("<meta charset=koi8-r>да".encode("koi8-r"), "да"),
        ("<?xml version='1.0' encoding='koi8-r'?>да".encode("koi8-r"), "да"),
        (b"<meta charset=us-ascii>\x93", "“"),
        (b"<meta charset=utf-16>a\xe9", "a\ufffd"),
        ("<p>é".encode("utf-16"), "é"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_pages(page, text):
    assert text_of(page) == text


def test_flags():
    page = "<a href=a>b</a> <img alt=c src=d>"
    assert text_of(page, "--ignore-links -b 0") == "b c"
    assert text_of(page, "--ignore-images --base http://h/p/q") == "[b](http://h/p/a)"
    assert text_of("<base href=/d/>" + page, "--ignore-images --base http://h/p/q") == "[b](http://h/d/a)"


def test_a_table_cannot_blow_up():
    page = "<table><tr>" + "<td colspan=999 rowspan=9999>x" * 3 + "<tr><td>y" * 2000
    assert Shell({"/p": page}, limits=Limits(value_bytes=2_000_000)).run("html2text /p").limit == "value_bytes"


def test_no_word_is_lost_in_tag_soup():
    chance = random.Random(1)
    tags = "p div a ul ol li table tr td th tbody caption pre h1 code sup blockquote dl dd br form b".split()
    for _ in range(200):
        parts = [chance.choice([f"<{tag} href=u>", f"<{tag}>", f"</{tag}>"]) for tag in chance.choices(tags, k=25)]
        page = "".join(part + chance.choice(["", f" w{at} "]) for at, part in enumerate(parts))
        assert sorted(re.findall(r"w\d+", text_of(page))) == sorted(re.findall(r"w\d+", page)), page
