"""What the kernel is told to refuse, before any of the model's code runs. None can be undone."""

import ctypes
import errno
import resource

MAX_FILES = 256
MAX_THREADS = 64
MAX_PROCESSOR_SECONDS = 3600  # the host times each cell; this is for threads that one leaves behind
REFUSED = (
    *("fork", "vfork"),  # each process would have a memory limit of its own
    *("socket", "io_uring_setup"),  # a network namespace hides neither socket files nor vsock
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open"),  # uncounted memory
    *("unshare", "setns"),  # in a new namespace, the code could mount more space
    *("ptrace", "process_vm_writev", "pidfd_getfd"),  # bubblewrap's own process is within reach
    *("keyctl", "add_key", "request_key", "bpf", "perf_event_open", "userfaultfd", "syslog"),
)

# From seccomp.h, sched.h and socket.h
ALLOW, FAIL, MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7
CLONE_THREAD, DATAGRAM = 0x10000, 2


class Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def impose(memory_mb: int) -> None:
    for kind, most in (
        (resource.RLIMIT_AS, memory_mb << 20),
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, MAX_PROCESSOR_SECONDS),
        (resource.RLIMIT_NOFILE, MAX_FILES),
        (resource.RLIMIT_NPROC, MAX_THREADS),
    ):
        _, inherited = resource.getrlimit(kind)
        limit = most if inherited == resource.RLIM_INFINITY else min(most, inherited)
        resource.setrlimit(kind, (limit, limit))
    filter_system_calls()


def filter_system_calls() -> None:
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))

    def refuse(name: str, *when: Comparison, error: int = errno.EPERM) -> None:
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        tests = (Comparison * len(when))(*when)
        if seccomp.seccomp_rule_add_array(rules, FAIL | error, number, len(when), tests):
            raise OSError(f"libseccomp cannot refuse {name}. It may be too old.")

    for name in REFUSED:
        refuse(name)
    refuse("clone", Comparison(0, MASKED_EQUAL, CLONE_THREAD, 0))
    refuse("clone3", error=errno.ENOSYS)  # a filter cannot read its flags; libc then uses clone
    refuse("socketpair", Comparison(1, MASKED_EQUAL, DATAGRAM, DATAGRAM))  # it can send to a path
    if seccomp.seccomp_load(rules):
        raise OSError("The kernel did not take the seccomp filter.")
