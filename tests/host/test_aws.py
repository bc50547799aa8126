"""Profiles, regions and partitions, against a scripted S3."""

import pytest

from tests.agent.fixtures import no_real_provider, serve  # noqa: F401
from tests.agent.servers import Raw
from vcli import Limits, Shell
from vcli.host import aws
from vcli.host.s3 import Prefix, bucket_url
from vcli.host.state.format import StateError
from vcli.host.state.s3 import S3Store

KEYS = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "a-secret"}


@pytest.fixture
def s3(serve):  # noqa: F811
    def start(*script):
        server = serve(*script)
        return server, KEYS | {"AWS_ENDPOINT_URL": f"http://{server.host}"}

    return start


@pytest.fixture
def home(tmp_path):
    (tmp_path / ".aws").mkdir()
    keys = "[default]\r\naws_access_key_id = first\r\naws_secret_access_key = 5%\r\n[work]\r\n"
    keys += "aws_access_key_id=second\r\naws_secret_access_key=s\r\naws_session_token=t\r\n"
    (tmp_path / ".aws/credentials").write_bytes(keys.encode("utf-8-sig"))
    (tmp_path / ".aws/config").write_text("[profile work]\nregion = eu-west-3\n[profile sso]\nsso_session = x\n")
    return {"HOME": str(tmp_path)}


def test_keys_and_the_region_come_from_a_profile(home, s3):
    assert aws.credentials(home) == aws.Credentials("first", "5%")
    assert aws.credentials(home | KEYS | {"AWS_PROFILE": "work"}).key_id == "key"
    server, environ = s3(Raw(200, "data"))
    Prefix("s3://b", home | {"AWS_PROFILE": "work", "AWS_ENDPOINT_URL": environ["AWS_ENDPOINT_URL"]}).read("x")
    headers = server.requests[0].headers
    assert "=second/" in headers["Authorization"] and "/eu-west-3/" in headers["Authorization"]
    assert headers["x-amz-security-token"] == "t"


@pytest.mark.parametrize(("profile", "words"), [("sso", "export-credentials"), ("absent", "absent has no keys")])
def test_a_profile_without_keys_is_named(home, profile, words):
    with pytest.raises(ValueError, match=words):
        aws.credentials(home | {"AWS_PROFILE": profile})


@pytest.mark.parametrize(
    "redirect",
    [
        Raw(301, "<Code>PermanentRedirect</Code>", {"x-amz-bucket-region": "ap-south-1"}),
        Raw(400, "<Code>AuthorizationHeaderMalformed</Code><Region>ap-south-1</Region>"),
    ],
)
def test_the_buckets_region_is_followed_and_remembered(s3, redirect):
    server, environ = s3(redirect, Raw(200, "data"))
    objects = Prefix("s3://b/p", environ)
    assert [objects.read("x"), objects.read("y")] == [b"data"] * 2
    assert ["/ap-south-1/" in seen.headers["Authorization"] for seen in server.requests] == [False, True, True]


def test_a_missing_state_without_the_right_to_list_is_explained(s3):
    with pytest.raises(StateError, match="does not exist yet.*s3:ListBucket"):
        S3Store("s3://b/p", s3(Raw(403, "<Code>AccessDenied</Code>"))[1]).read()


def test_the_time_limit_stops_a_request_of_a_mount(s3):
    shell = Shell(mounts={"/data": Prefix("s3://b", s3(Raw(200, delay=30))[1])}, limits=Limits(seconds=0.2))
    assert shell.run("ls").limit == "seconds"


@pytest.mark.parametrize(
    ("bucket", "region", "url"),
    [
        ("plain", "eu-west-1", "https://plain.s3.eu-west-1.amazonaws.com"),
        ("dot.ted", "eu-west-1", "https://s3.eu-west-1.amazonaws.com/dot.ted"),
        ("plain", "cn-north-1", "https://plain.s3.cn-north-1.amazonaws.com.cn"),
        ("plain", "eusc-de-east-1", "https://plain.s3.eusc-de-east-1.amazonaws.eu"),
    ],
)
def test_addresses_on_aws(bucket, region, url):
    assert bucket_url(bucket, region) == url
