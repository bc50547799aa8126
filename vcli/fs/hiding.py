"""What a mount does not show: entries by their names, and files by their contents."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase, translate

WORK_FOLDER = ".vcli-apply"  # where an apply keeps its journal: no option shows it, and no change may name it
SECRETS = """
    .git .env .env[-_.]* *.env .envrc .flaskenv .dev.vars
    .ssh .gnupg .aws .azure .oci .password-store .netrc* _netrc .authinfo* .htpasswd .secrets
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.ppk *.p8 *.jks *.keystore *.keytab *.kdbx
    .npmrc* .pypirc* .cargo/credentials* .gem/credentials .m2/settings*.xml .gradle/gradle.properties
    .composer/auth.json composer/auth.json pypoetry/auth.toml .nuget/nuget/nuget.config
    *.tfvars *.tfvars.json *.tfstate .terraformrc terraform.rc credentials.tfrc.json .pulumi/credentials.json
    .vault-token .vault_pass* .vault-pass* .dockercfg .docker/config.json containers/auth.json
    .kube/config* .kube/cache .kube/*.yaml .kube/*.yml kubeconfig *.kubeconfig
    .pgpass* pgpass.conf .pg_service.conf .my.cnf .mylogin.cnf .dbt/profiles.yml .databrickscfg .snowsql/config
    gh/hosts.yml glab-cli/config.yml .config/hub .config/gcloud .config/doctl github-copilot/*.json
    .s3cfg .boto rclone.conf .passwd-s3fs .fly/config.yml .sentryclirc .msmtprc .fetchmailrc
    .*credentials *credentials.json client_secret*.json .codex/auth.json .claude.json .gemini/oauth_creds.json
    huggingface/token huggingface/stored_tokens .huggingface/token kaggle.json .streamlit/secrets.toml
    .*_history .renviron .wakatime.cfg .cvspass token.pickle keystore.properties android/key.properties
    .config/git/credentials .subversion/auth .lein/credentials* .hex/hex.config .vscode/sftp.json config/secrets.yml
    .config/op .config/sops .config/stripe .config/hcloud .config/argocd .config/netlify .config/configstore
    ngrok/ngrok.yml .ngrok2/ngrok.yml openstack/clouds.yaml openstack/secure.yaml helm/repositories.yaml
    .aliyun/config.json .bluemix/config.json .mc/config.json .vercel/auth.json .wrangler/config
""".split()
NOT_SECRETS = (*(f".*[-_.]{word}" for word in ("example", "sample", "template")), "*.pub", "cacert.pem")
SMALL = 1 << 20  # bytes: a key is looked for this far into a file

_BACKUP = (
    r"(?:[~#]|[-_.]~?\d+~?|[-_.](?:bak|bkp?|backup|old|orig|save|tmp|copy|sw[a-p]|un~)\d*"
    r"|(?: -)? copy(?: \d+)?| \((?:\d+|[\w ]*copy)\))$"
)
_KEY_HEADER = rb"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_GAP = rb"""(?:[\s"'`+,.;#*/>]|\\+[rn\n]|&#x?\w{1,3};|\bb(?=["'])){0,200}+"""  # between lines, also in source text
# A mark that is quick to look for, and what must then be found. A key's header counts only with a key after it.
_CONTENTS = {
    b"PRIVATE KEY": (
        rb"%b%b(?:[A-Z][\w-]{1,20}: [^\n\\]{0,200}+%b){0,5}(?![Xx]{8})[A-Za-z0-9+/]{32}" % (_KEY_HEADER, _GAP, _GAP)
        + rb"|%b(?:(?!-----)(?s:.)){0,160}?(?:M[C-I]|b3Bl)[A-Za-z0-9+/]{58}" % _KEY_HEADER  # in a log, a diff or code
        + rb"|\A(?:\xef\xbb\xbf)?\s*+(?:-----BEGIN (?s:.*?)\n)?%b\r?\n" % _KEY_HEADER
        + rb'|\A(?:\xef\xbb\xbf)?\s*+\{(?=(?s:.*?)"service_account")(?s:.*?)"private_key":\s*"-----BEGIN'
    ),
    b"LS0tLS1CRUdJTi": (  # the same in base64, as Kubernetes keeps it
        rb"LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFUR|BFQyBQUklWQVRF|BPUEVOU1NIIFBSSVZBVE)"
        rb"(?:[A-Za-z0-9+/](?:\r?\n *+)?){60}"
    ),
    b"PuTTY-User-Key-File": rb"\A(?:\xef\xbb\xbf)?PuTTY-User-Key-File-\d",
    b"AGE-SECRET-KEY-1": rb"AGE-SECRET-KEY-1[0-9A-Z]{58}",
    b'"authorized_user"': rb'\A\s*+\{(?s:.*?)"refresh_token":\s*"[^"]{20}',
    b"uthToken": rb"""(?m)^[ \t]*+(?://\S{1,200}:_authToken=|npmAuthToken: )["']?[\w.=+/-]{30}""",
}
# These are whole files, which tools write. So they are sought only in a short one that starts as they do.
_STARTS, _SHORT = (b"{", b"[", b"0", b"apiVersion", b"\xef\xbb\xbf", b"Access key ID", b"User name,"), 1 << 14
_WHOLE_FILES = {
    b"\x02\x01": rb"(?s)\A0(?:[ -\x7f]|\x81.|\x82..)\x02\x01[\0\1](?:0.\x06|\x02[\x81\x82]|\x04[ 0B])",  # DER
    b'"kty"': rb'"d":\s*"[\w-]{40}',  # a private JSON Web Key
    b".apps.googleusercontent.com": rb'"client_secret":\s*"[^"]{20}',
    b'"subscriptionId"': rb'"clientSecret":\s*"[^"]{20}',
    b'"SecretAccessKey"': rb'"SecretAccessKey":\s*"[^"]{20}',
    b"aws_secret_access_key": rb"(?m)^aws_secret_access_key *= *[\w+/]{20}",
    b",Secret access key": rb"\bA[KS]IA\w{16},[\w+/]{20}",
    b"[Interface]": rb"(?m)^PrivateKey *= *[\w+/]{43}=",  # WireGuard
    b"kind: Config": rb"""(?m)^users:(?s:.*?)^ +(?:token|password): ["']?[\w.~+/-]{8}""",  # kubectl
}
# One byte is found many times as fast as several, so each mark's rarest goes first.
_SOUGHT = [(max(mark, key=b"TKJz".find), mark, pattern) for mark, pattern in (_CONTENTS | _WHOLE_FILES).items()]
_SOUGHT_ANYWHERE = _SOUGHT[: len(_CONTENTS)]


class Globs:
    """A glob without a slash matches a name at any depth; one with a slash, the path from the folder's root."""

    def __init__(self, globs: Sequence[str]) -> None:
        trimmed = [glob.removeprefix("**/").removesuffix("/**").rstrip("/") for glob in globs]
        names = [translate(glob) for glob in trimmed if "/" not in glob]
        paths = [translate(glob.removeprefix("./").lstrip("/")) for glob in trimmed if "/" in glob]
        paths += [translate("*/" + glob[3:]) for glob in globs if glob.startswith("**/")]
        self._name, self._path = (re.compile("|".join(each) or "(?!)") for each in (names, paths))

    def match(self, path: str) -> bool:
        return bool(self._name.match(path.rpartition("/")[2]) or self._path.match(path))


class Hiding:
    """The rules of one mount. Names are relative to its folder, with forward slashes.

    `exclude` hides more, and `include` shows what would be hidden as a secret. `root` is the folder's own path.
    """

    def __init__(self, exclude: Sequence[str] = (), include: Sequence[str] = (), root: str = "") -> None:
        self._excluded = Globs(exclude) if exclude else None
        self._included = Globs(include) if include else None
        self._root = root.replace("\\", "/").lower() + "/"
        self.own_files: set[str] = set()  # vcli's state and patch, in lower case

    def hides(self, name: str) -> bool:
        """Whether `name` is hidden, or a folder above it."""
        parts = name.split("/")
        return any(self.hides_entry("/".join(parts[:count])) for count in range(len(parts), 0, -1))

    def hides_entry(self, name: str) -> bool:
        """Whether this entry is hidden, whatever holds for the folders above it."""
        return self.leaves_out(name) or (_is_secret(self._root + name.lower()) and not self._includes(name))

    def leaves_out(self, name: str) -> bool:
        """Whether this entry is hidden for another reason than that it looks secret."""
        return self.is_own(name) or bool(self._excluded and self._excluded.match(name))

    def is_own(self, name: str) -> bool:
        """Whether it is a file of vcli's. An earlier patch, FILE.~1~, is one too."""
        lower = name.lower()
        plain = lower.rpartition(".~")[0] if lower.endswith("~") else ""
        return lower in self.own_files or plain in self.own_files or lower.rpartition("/")[2] == WORK_FOLDER

    def hidden_among(self, folder: str, names: Collection[str]) -> list[str]:
        """Those of a folder's names that are hidden. Most folders are passed at a glance."""
        prefix, suspects = folder and folder + "/", names
        if not self._excluded:
            text, above = "/".join(names).lower(), (self._root + prefix.lower()).rsplit("/", 2)[-2]
            if above not in _PARENTS:
                own = [name.rpartition("/")[2] for name in self.own_files]
                suspects = [name for name in names if _is_marked(name.lower(), own)] if _is_marked(text, own) else []
        return [name for name in suspects if self.hides_entry(prefix + name)]

    def hides_contents(self, name: str, data: bytes) -> bool:
        """Whether the file `name` may not be read, if it starts with `data`."""
        data = data[:SMALL]
        if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
            data = data.decode("utf-16", "replace").encode()
        for rare, mark, pattern in _SOUGHT if len(data) < _SHORT and data.startswith(_STARTS) else _SOUGHT_ANYWHERE:
            if rare in data and mark in data and re.search(pattern, data):
                return not self._includes(name)
        return False

    def _includes(self, name: str) -> bool:
        return bool(self._included and self._included.match(name))


def _mark(glob: str) -> str:
    """The longest plain text in `glob`."""
    return max(re.split(r"\[.*?\]|\*", glob), key=len)


_MARKED = {glob: _mark(glob.rpartition("/")[0] or glob) for glob in SECRETS}
_MARKS = (WORK_FOLDER, *dict.fromkeys(mark for glob, mark in _MARKED.items() if "/" not in glob))
# Apart, so that `re` can skip from dot to dot.
_DOTTED = re.compile(r"\.(?:" + "|".join(re.escape(mark[1:]) for mark in _MARKS if mark[0] == ".") + ")")
_UNDOTTED = re.compile("|".join(re.escape(mark) for mark in _MARKS if mark[0] != "."))
_PARENTS = {glob.split("/")[-2] for glob in SECRETS if "/" in glob}


def _is_marked(text: str, others: list[str]) -> bool:
    return bool(_DOTTED.search(text) or _UNDOTTED.search(text) or any(map(text.__contains__, others)))


def _is_secret(path: str) -> bool:
    """`path` is in lower case. An editor's backup of a secret is one too."""
    folder, _, name = path.rpartition("/")
    names = [name]
    while (plain := re.sub(_BACKUP, "", names[-1])) != names[-1]:
        names.append(plain)
    if names[1:] or name.startswith(".#"):
        names += [bare.removeprefix(start) for bare in names for start in (".", "#", ".#")]
    if any(fnmatchcase(name, glob) for name in names for glob in NOT_SECRETS):
        return False
    return any(
        fnmatchcase(f"{folder}/{name}", "*/" + glob) if "/" in glob else fnmatchcase(name, glob)
        for glob, mark in _MARKED.items()
        if mark in path
        for name in names
    )
