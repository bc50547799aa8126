"""The system calls that a bundle's programs may make. Any other fails as if the kernel lacked it."""

from __future__ import annotations

_ALLOWED = {
    "files": """access chdir chmod chown chown32 close close_range copy_file_range creat dup dup2 dup3 faccessat
        faccessat2 fadvise64 fallocate fchdir fchmod fchmodat fchown fchown32 fchownat fcntl fcntl64 fdatasync flock
        fstat fstat64 fstatat64 fstatfs fstatfs64 fsync ftruncate ftruncate64 getcwd getdents getdents64 ioctl lchown
        lchown32 link linkat _llseek lseek lstat lstat64 mkdir mkdirat mknod mknodat newfstatat open openat pipe pipe2
        pread64 preadv pwrite64 pwritev read readahead readlink readlinkat readv rename renameat renameat2 rmdir
        sendfile sendfile64 splice stat stat64 statfs statfs64 statx symlink symlinkat truncate truncate64 umask unlink
        unlinkat utime utimensat utimes write writev""",
    "memory": "brk madvise mmap mmap2 mprotect mremap msync munmap",
    "processes": """arch_prctl capget execve exit exit_group fork futex get_robust_list getpgid getpgrp getpid getppid
        getpriority getrlimit getrusage getsid gettid prctl prlimit64 rseq sched_getaffinity sched_setaffinity
        sched_yield set_robust_list set_thread_area set_tid_address set_tls setpgid setpriority setrlimit setsid
        ugetrlimit vfork wait4 waitid""",
    "identity": """getegid getegid32 geteuid geteuid32 getgid getgid32 getgroups getgroups32 getresgid getresuid getuid
        getuid32 setgid setgid32 setresgid setresuid setuid setuid32""",
    "signals": """kill pause restart_syscall rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend
        rt_sigtimedwait sigaltstack sigreturn tgkill tkill""",
    "waiting": "epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2 _newselect poll ppoll pselect6 select",
    "time": """alarm clock_getres clock_gettime clock_gettime64 clock_nanosleep getitimer gettimeofday nanosleep
        setitimer time times""",
    "system": "getrandom sysinfo uname",
    "sockets": """accept accept4 bind connect getpeername getsockname getsockopt listen recvfrom recvmmsg recvmsg
        sendmmsg sendmsg sendto setsockopt shutdown socketpair""",
}
_ENOSYS = 38
_NEW_NAMESPACES = 0x7E020000  # clone's CLONE_NEW* flags
_SOCKET_FAMILIES = {"unix": 1, "inet": 2, "inet6": 10, "netlink": 16}


def seccomp_filter() -> dict[str, object]:
    return {
        "defaultAction": "SCMP_ACT_ERRNO",
        "defaultErrnoRet": _ENOSYS,
        "syscalls": [
            _allow(" ".join(_ALLOWED.values())),
            _allow("clone", op="SCMP_CMP_MASKED_EQ", value=_NEW_NAMESPACES, valueTwo=0),
            *(_allow("socket", op="SCMP_CMP_EQ", value=family) for family in _SOCKET_FAMILIES.values()),
        ],
    }


def _allow(names: str, **first_argument: object) -> dict[str, object]:
    conditions = [{"index": 0, **first_argument}] if first_argument else []
    return {"names": names.split(), "action": "SCMP_ACT_ALLOW", "args": conditions}
