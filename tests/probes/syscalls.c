/* Tries calls that the jail must deny and prints each with its errno. Run outside the jail it is
 * the control: there each succeeds or fails for another reason than ENOSYS. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* False where there is no such gate, or the kernel has it shut. */
static bool i386_call_works(void) {
    long result = -1;
#ifdef __x86_64__
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(20 /* getpid */) : "r8", "r9", "r10", "r11");
#endif
    return result == getpid();
}

int main(int argc, char *argv[]) {
    if (argc == 2 && strcmp(argv[1], "i386") == 0)
        return !i386_call_works();

    const long file = (long)"probe", here = AT_FDCWD, high = (long)(1ULL << 32), none = -1;
    const long fd = open("probe", O_CREAT | O_RDWR, 0600);
    const struct {
        const char *name;
        long number, args[4];
    } calls[] = {
        {"ptrace", SYS_ptrace, {none}},
        {"process_vm_readv", SYS_process_vm_readv, {1}},
        {"pidfd_getfd", SYS_pidfd_getfd, {none}},
        {"mount", SYS_mount, {0}},
        {"fsopen", SYS_fsopen, {0}},
        {"chroot", SYS_chroot, {0}},
        {"unshare", SYS_unshare, {0}},
        {"setns", SYS_setns, {none}},
        /* CLONE_THREAD makes these invalid, so that the control forks nothing. */
        {"clone-user", SYS_clone, {CLONE_THREAD | CLONE_NEWUSER}},
        {"clone-net", SYS_clone, {CLONE_THREAD | CLONE_NEWNET}},
        {"clone-mount", SYS_clone, {CLONE_THREAD | CLONE_NEWNS}},
        {"clone-pid", SYS_clone, {CLONE_THREAD | CLONE_NEWPID}},
        {"clone-ipc", SYS_clone, {CLONE_THREAD | CLONE_NEWIPC}},
        {"clone-uts", SYS_clone, {CLONE_THREAD | CLONE_NEWUTS}},
        {"clone-cgroup", SYS_clone, {CLONE_THREAD | CLONE_NEWCGROUP}},
        {"clone3", SYS_clone3, {0}},
        {"bpf", SYS_bpf, {none}},
        {"io_uring_setup", SYS_io_uring_setup, {0}},
        {"keyctl", SYS_keyctl, {none}},
        {"perf_event_open", SYS_perf_event_open, {0}},
        {"userfaultfd", SYS_userfaultfd, {none}},
        {"personality", SYS_personality, {0xffffffff}},
        {"openat2", SYS_openat2, {0}},
        {"shmget", SYS_shmget, {0}},
        {"TIOCSTI", SYS_ioctl, {none, TIOCSTI}},
        {"TIOCSTI-high-bits", SYS_ioctl, {none, high | TIOCSTI}},
        {"TIOCLINUX", SYS_ioctl, {none, TIOCLINUX}},
        {"FIOSETOWN", SYS_ioctl, {none, 0x8901}},
        {"SIOCGARP", SYS_ioctl, {none, SIOCGARP}},
        {"F_SETOWN", SYS_fcntl, {none, F_SETOWN}},
        {"F_SETOWN_EX", SYS_fcntl, {none, F_SETOWN_EX}},
        {"F_SETSIG", SYS_fcntl, {none, F_SETSIG}},
        {"F_SETLEASE", SYS_fcntl, {none, F_SETLEASE}},
        {"F_NOTIFY", SYS_fcntl, {none, F_NOTIFY}},
        {"O_ASYNC", SYS_fcntl, {none, F_SETFL, O_ASYNC}},
        {"PR_SET_MM", SYS_prctl, {PR_SET_MM}},
        {"PR_SET_MEMORY_MERGE", SYS_prctl, {67, 0, none}},
        {"SO_BINDTODEVICE", SYS_setsockopt, {none, SOL_SOCKET, SO_BINDTODEVICE}},
        {"SO_BINDTOIFINDEX", SYS_setsockopt, {none, SOL_SOCKET, SO_BINDTOIFINDEX}},
        {"SO_ATTACH_FILTER", SYS_setsockopt, {none, SOL_SOCKET, SO_ATTACH_FILTER}},
        {"IP_OPTIONS", SYS_setsockopt, {none, IPPROTO_IP, IP_OPTIONS}},
        {"IP_FREEBIND", SYS_setsockopt, {none, IPPROTO_IP, IP_FREEBIND}},
        {"IP_TRANSPARENT", SYS_setsockopt, {none, IPPROTO_IP, IP_TRANSPARENT}},
        {"IP_ADD_MEMBERSHIP", SYS_setsockopt, {none, IPPROTO_IP, IP_ADD_MEMBERSHIP}},
        {"IPV6_FREEBIND", SYS_setsockopt, {none, IPPROTO_IPV6, IPV6_FREEBIND}},
        {"IPV6_FREEBIND-high-bits", SYS_setsockopt,
            {none, high | IPPROTO_IPV6, high | IPV6_FREEBIND}},
        {"IPV6_RTHDR", SYS_setsockopt, {none, IPPROTO_IPV6, IPV6_RTHDR}},
        {"IPV6_JOIN_GROUP", SYS_setsockopt, {none, IPPROTO_IPV6, IPV6_JOIN_GROUP}},
        {"TCP_ULP", SYS_setsockopt, {none, IPPROTO_TCP, TCP_ULP}},
        {"UDP_ENCAP", SYS_setsockopt, {none, IPPROTO_UDP, UDP_ENCAP}},
        {"prlimit-pid-1", SYS_prlimit64, {1, RLIMIT_NOFILE}},
        {"renice-pid-1", SYS_setpriority, {PRIO_PROCESS, 1, 0}},
        {"fchmod-setuid", SYS_fchmod, {fd, 04700}},
        {"fchmodat-setgid", SYS_fchmodat, {here, file, 02700}},
        {"openat-setuid", SYS_openat, {here, file, O_CREAT, 04700}},
        {"tmpfile-setuid", SYS_openat, {here, (long)".", O_TMPFILE | O_RDWR, 04700}},
        {"mknodat-setuid", SYS_mknodat, {here, file, S_IFREG | 04700}},
#ifdef SYS_open
        {"chmod-setuid", SYS_chmod, {file, 04700}},
        {"open-setuid", SYS_open, {file, O_CREAT, 04700}},
        {"creat-setuid", SYS_creat, {file, 04700}},
        {"mknod-setuid", SYS_mknod, {file, S_IFREG | 04700}},
#endif
        {"vsock", SYS_socket, {AF_VSOCK, SOCK_STREAM}},
        {"vsock-high-bits", SYS_socket, {high | AF_VSOCK, SOCK_STREAM}},
        {"packet", SYS_socket, {AF_PACKET, SOCK_DGRAM}},
        {"alg", SYS_socket, {AF_ALG, SOCK_SEQPACKET}},
        {"netlink-diag", SYS_socket, {AF_NETLINK, SOCK_RAW, 4}},
        {"mptcp", SYS_socket, {AF_INET, SOCK_STREAM, 262}},
        {"sctp", SYS_socket, {AF_INET6, SOCK_SEQPACKET}},
        {"ping", SYS_socket, {AF_INET, SOCK_DGRAM, IPPROTO_ICMP}},
        {"socketpair-inet", SYS_socketpair, {AF_INET, SOCK_STREAM}},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const long *args = calls[i].args;
        long result = syscall(calls[i].number, args[0], args[1], args[2], args[3], 0, 0);
        printf("%s %s\n", calls[i].name, result < 0 ? strerrorname_np(errno) : "ok");
    }
    return unlink("probe");
}
