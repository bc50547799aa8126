"""What curl and wget share in saving a download."""

from __future__ import annotations

import re

from vcli.lib.http import Response


def offered_name(response: Response) -> str | None:
    """The file name in Content-Disposition, without any folders: a server does not choose where a file goes."""
    found = re.search(r'\bfilename=(?:"([^"]*)"|([^;]*))', response.header("content-disposition") or "")
    name = re.split(r"[/\\]", found[1] or found[2] or "")[-1].strip() if found else ""
    return None if name in ("", ".", "..") else name


def resumes_at(response: Response, offset: int) -> bool:
    return response.status == 206 and (response.header("content-range") or "").startswith(f"bytes {offset}-")
