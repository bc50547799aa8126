"""What a mount hides."""

import base64
import json

import pytest

from tests.mounts.folders import make, mounted
from vcli.fs.hiding import SECRETS, Hiding

BODY = base64.b64encode(bytes(range(96))).decode()
HEADER, FOOTER = (f"-----{word} RSA PRIVATE KEY-----" for word in ["BEGIN", "END"])
KEY = f"{HEADER}\n{BODY[:64]}\n{BODY[64:]}\n{FOOTER}\n"
CERTIFICATE = f"-----BEGIN CERTIFICATE-----\n{BODY}\n-----END CERTIFICATE-----\n"
HIDDEN = """.npmrc .pypirc prod.tfvars terraform.tfstate terraform.tfstate.backup .docker/config.json .kube/config
.pgpass _netrc .vault-token .config/gh/hosts.yml .cargo/credentials.toml .cargo/credentials .env~ .env-prod
.env_local .ENV.bak #.env# .#.npmrc .npmrc.bak .npmrc.orig~ .pypirc.~3~ ..env.swp .prod.tfvars.swp .pgpass.swp
.kube/config.old a/b/id_rsa~ server.key.1 home/.docker/config.json~ .npmrc.local .netrc.gpg .git-credentials
.pypirc.backup-20240101 prod.tfvars.2024-01-01 .kube/config-prod .config/git/credentials .sbt/.credentials
credentials.json .Renviron .python_history config/secrets.yml .vscode/sftp.json""".split()
HIDDEN += [".env (copy)", ".vault-token - Copy"]
SHOWN = """.env.example .env-sample .env.local.template .environment env.py id_rsa.pub cacert.pem config.json hosts.yml
prod.tfvars.example main.tf .cargo/config.toml credentials.py keys.txt monkey
docker/config.json notes~ .gitignore .npmrc.example history.py chart/secrets.yaml grpc/credentials/tls.go""".split()


def test_credentials_and_their_backups_are_hidden_by_name(tmp_path):
    shell = mounted(make(tmp_path, dict.fromkeys(HIDDEN + SHOWN, "")))
    assert sorted(shell.run("find * .[!.]* ..?* -type f").stdout.split()) == sorted(SHOWN)
    assert shell.changes().hidden == sorted(f"/project/{name}" for name in HIDDEN)


def test_a_glance_at_a_listing_finds_every_kind():
    for glob in SECRETS:
        folder, _, name = glob.replace("*", "x").replace("[-_.]", "-").rpartition("/")
        assert Hiding().hidden_among(folder, ["a", name, name.upper() + "~"])[-2:] == [name, name.upper() + "~"], glob


def test_a_tools_own_folder_may_be_what_is_mounted(tmp_path):
    folder = make(tmp_path / ".kube", {"config": "token", "notes": ""})
    assert mounted(folder).run("ls").stdout == "notes\n"
    assert mounted(folder, include=["config"]).run("cat config").stdout == "token"


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff" + KEY,
        CERTIFICATE + KEY,
        (CERTIFICATE + KEY).replace("\n", "\r\n"),
        KEY.encode("utf-16"),
        "Bag Attributes\n    localKeyID: 01\n" + KEY,
        f"# ours\n{HEADER}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n{BODY}\n",
        f"# ours\n-----BEGIN PGP PRIVATE KEY BLOCK-----\nComment: a key\n\n{BODY}\n",
        json.dumps({"type": "service_account", "private_key": KEY}),
        json.dumps({"type": "service_account", "private_key": f"{HEADER}\nshort\n"}),
        json.dumps({"wrapped": json.dumps({"key": KEY})}),
        json.dumps({"type": "authorized_user", "refresh_token": BODY}),
        "tls:\n  key: |\n" + "".join(f"    {line}\n" for line in KEY.splitlines()),
        "KEY = (\n" + "".join(f'    b"{line}\\n"\n' for line in KEY.splitlines()) + ")\n",
        *(
            "client-key-data: " + base64.b64encode(KEY.replace("RSA ", kind).encode()).decode()
            for kind in ["", "RSA ", "EC ", "OPENSSH "]
        ),
        "PuTTY-User-Key-File-3: ssh-ed25519\n",
        f"npmAuthToken: {BODY}\n",
        *(
            "".join(form.format(line) for line in [HEADER, "MIIE" + BODY[:60], FOOTER])
            for form in ["-{}\n", "12:00:01 INFO {}\n", 'echo "{}" >> key\n', 'text.append("{}\\n");\n', "{}<br>"]
        ),
        base64.encodebytes(KEY.encode()),
        bytes.fromhex("302e020100300506032b657004220420") + bytes(32),
        json.dumps({"keys": [{"kty": "EC", "d": "a" * 43}]}),
        json.dumps({"client_id": "1.apps.googleusercontent.com", "client_secret": BODY}),
        f"[default]\r\naws_access_key_id = A\r\naws_secret_access_key = {BODY[:40]}\r\n",
        f"\ufeffAccess key ID,Secret access key\r\nAKIA{'A' * 16},{BODY[:40]}\r\n",
        f"[Interface]\nPrivateKey = {BODY[:43]}=\n",
        f"apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user:\n    token: {BODY}\n",
    ],
    ids=lambda _: "",
)
def test_a_key_anywhere_in_a_file_cannot_be_read(tmp_path, data):
    shell = mounted(make(tmp_path, {"f": data, "g": "next\n"}))
    result = shell.run("cat f g")
    assert (result.stdout, result.stderr) == ("next\n", "cat: f: Permission denied\n")
    assert shell.changes().hidden == ["/project/f"]
    assert mounted(tmp_path, include=["f"]).run("cat f").status == 0


@pytest.mark.parametrize(
    "text",
    [
        CERTIFICATE,
        f'if text.startswith("{HEADER}"):\n    a_long_name_that_has_more_than_thirty_two_letters()\n',
        f'MARKS = ["{HEADER}", "{FOOTER}"]\n',
        f"A key looks so:\n\n```\n{HEADER}\nMIIEvQIBADANBg...\n{FOOTER}\n```\n",
        f"Paste the text from {HEADER} to {FOOTER}.\n{CERTIFICATE}",
        f"# {HEADER}\n# " + "/" * 70 + "\n",
        f"Example:\n{HEADER}\n" + "X" * 64 + f"\n{FOOTER}\n",
        "npmAuthToken: ${NPM_TOKEN}\n",
        json.dumps({"keys": [{"kty": "EC", "x": "a" * 43}]}),
        "[default]\naws_secret_access_key = <yours>\n",
        "apiVersion: v1\nkind: ConfigMap\ndata:\n  token: a-name-of-something\n",
    ],
    ids=lambda _: "",
)
def test_text_that_only_mentions_a_key_is_read(tmp_path, text):
    assert mounted(make(tmp_path, {"f": text})).run("cat f").stdout == text


@pytest.mark.parametrize("start", ["", "{", CERTIFICATE])
def test_the_search_for_a_key_ends_on_a_file_full_of_headers(start):
    for piece in [f'{HEADER} "service_account" ', f'"{HEADER}\\n' + "A: b\\n" * 9]:
        assert not Hiding().hides_contents("f", (start + piece * 3000).encode())
