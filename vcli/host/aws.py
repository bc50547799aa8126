"""The operator's AWS settings, as AWS's own tools find them: in the environment, or else in a profile."""

from __future__ import annotations

import configparser
import os
from collections.abc import Mapping

from vcli.host.sigv4 import Credentials

# The start of a region's name, and its partition's domain.
DOMAINS = {
    "cn-": "amazonaws.com.cn",
    "eusc-": "amazonaws.eu",
    "us-iso-": "c2s.ic.gov",
    "us-isob-": "sc2s.sgov.gov",
    "us-isof-": "csp.hci.ic.gov",
    "eu-isoe-": "cloud.adc-e.uk",
}
NOT_READ = ("role_arn", "sso_session", "sso_start_url", "credential_process", "login_session")


def credentials(environ: Mapping[str, str]) -> Credentials:
    """Raises ValueError, which says how to give some."""
    if environ.get("AWS_ACCESS_KEY_ID"):
        if not environ.get("AWS_SECRET_ACCESS_KEY"):
            raise ValueError("AWS_SECRET_ACCESS_KEY is not set")
        keys = {name.lower(): value for name, value in environ.items()}
    else:
        keys = profile(environ)
        if other := next((name for name in NOT_READ if name in keys), None):
            export = 'eval "$(aws configure export-credentials --format env)"'
            raise ValueError(f"the AWS profile {_name(environ)} uses {other}, which vcli does not: first run {export}")
        if not (keys.get("aws_access_key_id") and keys.get("aws_secret_access_key")):
            raise ValueError(f"AWS_ACCESS_KEY_ID is not set, and the AWS profile {_name(environ)} has no keys")
    return Credentials(keys["aws_access_key_id"], keys["aws_secret_access_key"], keys.get("aws_session_token", ""))


def setting(environ: Mapping[str, str], key: str, *variables: str) -> str:
    return next(filter(None, map(environ.get, variables)), "") or profile(environ).get(key, "")


def profile(environ: Mapping[str, str]) -> dict[str, str]:
    name, home = _name(environ), environ.get("HOME") or environ.get("USERPROFILE")
    keys: dict[str, str] = {}
    for variable, file, sections in (
        ("AWS_CONFIG_FILE", "config", [f"profile {name}", *(["default"] if name == "default" else [])]),
        ("AWS_SHARED_CREDENTIALS_FILE", "credentials", [name]),
    ):
        path = os.path.expanduser(environ.get(variable) or (os.path.join(home, ".aws", file) if home else ""))
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read(path, "utf-8-sig")
        except (configparser.Error, UnicodeError):  # its own message would quote a line, which may hold a key
            raise ValueError(f"{path} is not in the format of AWS's settings") from None
        for section in filter(parser.has_section, sections):
            keys |= dict(parser.items(section))
    return keys


def domain(region: str) -> str:
    return next((found for start, found in DOMAINS.items() if region.startswith(start)), "amazonaws.com")


def _name(environ: Mapping[str, str]) -> str:
    return environ.get("AWS_PROFILE") or environ.get("AWS_DEFAULT_PROFILE") or "default"
