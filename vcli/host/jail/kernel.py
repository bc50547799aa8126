"""What Linux is asked to deny a jail beyond its namespaces."""

from __future__ import annotations

import platform
from struct import pack

# Architecture: its number to seccomp; clone, unshare, socket and ptrace; and the calls that are denied. Those are
# add_key, request_key, keyctl (the operator's keyring), bpf, perf_event_open, userfaultfd and syslog.
_CALLS = {
    "x86_64": (0xC000003E, 56, 272, 41, 101, (248, 249, 250, 321, 298, 323, 103)),
    "aarch64": (0xC00000B7, 220, 97, 198, 117, (217, 218, 219, 280, 241, 282, 116)),
}
_IO_URING, _CLONE3 = 425, 435  # their arguments are out of a filter's sight; libraries do without
_LOAD, _EQUAL, _AT_LEAST, _HAS_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _NO_SUCH_CALL, _NOT_PERMITTED = 0x7FFF0000, 0x50026, 0x50001
_NEW_USER, _VSOCK, _X32 = 0x10000000, 40, 0x40000000


def system_call_filter() -> bytes:
    """For seccomp. Empty on other processors."""
    if platform.machine() not in _CALLS:
        return b""
    architecture, clone, unshare, socket, ptrace, denied = _CALLS[platform.machine()]
    steps = [(_LOAD, 0, 0, 4), (_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _NO_SUCH_CALL), (_LOAD, 0, 0, 0)]
    for test, number in [(_AT_LEAST, _X32), *((_EQUAL, number) for number in (*denied, _IO_URING, _CLONE3))]:
        steps += [(test, 0, 1, number), (_RETURN, 0, 0, _NO_SUCH_CALL)]
    # A new user namespace would bring capabilities, a vsock reaches a hypervisor, and process 1 must die with vcli.
    by_argument = [(clone, 0, _HAS_BITS, _NEW_USER), (unshare, 0, _HAS_BITS, _NEW_USER)]
    for number, argument, test, value in [*by_argument, (socket, 0, _EQUAL, _VSOCK), (ptrace, 1, _EQUAL, 1)]:
        steps += [(_EQUAL, 0, 4, number), (_LOAD, 0, 0, 16 + 8 * argument), (test, 0, 1, value)]
        steps += [(_RETURN, 0, 0, _NOT_PERMITTED), (_RETURN, 0, 0, _ALLOW)]
    return b"".join(pack("HBBI", *step) for step in [*steps, (_RETURN, 0, 0, _ALLOW)])


def shut_out_abstract_sockets() -> None:
    """For this thread and what it starts, by Landlock, from Linux 6.12. They come with the host's network."""
    import ctypes

    libc, long = ctypes.CDLL(None), ctypes.c_long
    create_ruleset, restrict_self, no_new_privileges = long(444), long(446), 38
    scope = pack("QQQ", 0, 0, 1)
    if (rules := libc.syscall(create_ruleset, scope, long(len(scope)), long(0))) >= 0:
        libc.prctl(no_new_privileges, long(1), long(0), long(0), long(0))
        libc.syscall(restrict_self, long(rules), long(0))
        libc.close(rules)
