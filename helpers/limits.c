/* The limits that a manifest can set, with their ranges and presets. */
#include "helpers.h"

#define NEEDS_CGROUP "needs cgroup v2"

const struct limit_rule LIMITS[LIMIT_COUNT] = {
    [MEMORY_MB] = {"memory-mb", .least = 8, .most = LOTS, .preset = 512, .held_by = "supervisor",
        .cgroup_file = "memory.max"},
    [PROCESSES] = {"processes", .least = 1, .most = 1 << 20, .preset = 256,
        .held_by = "RLIMIT_NPROC", .cgroup_file = "pids.max"},
    [OPEN_FILES] = {"open-files", .least = 8, .most = LOTS, .preset = 1024,
        .held_by = "RLIMIT_NOFILE"},
    [FILE_SIZE_MB] = {"file-size-mb", .least = 1, .most = LOTS, .preset = 50,
        .held_by = "RLIMIT_FSIZE"},
    [TMP_MB] = {"tmp-mb", .least = 1, .most = LOTS, .preset = PRESET_TMP_MB, .held_by = "tmpfs"},
    [CPU_SECONDS] = {"cpu-seconds", .least = 1, .most = LOTS, .held_by = "RLIMIT_CPU"},
    [TIMEOUT_SECONDS] = {"timeout-seconds", .least = 1, .most = LOTS, .held_by = "supervisor"},
    [NICE] = {"nice", .least = 0, .most = 19, .held_by = "setpriority"},
    [CPU_PERCENT] = {"cpu-percent", .least = 1, .most = 100000, .held_by = NEEDS_CGROUP,
        .cgroup_file = "cpu.max"},
    [IO_READ_MBPS] = {"io-read-mbps", .least = 1, .most = LOTS, .held_by = NEEDS_CGROUP,
        .cgroup_file = "io.max"},
    [IO_WRITE_MBPS] = {"io-write-mbps", .least = 1, .most = LOTS, .held_by = NEEDS_CGROUP,
        .cgroup_file = "io.max"},
    [LOG_LINES] = {"log-lines-per-second", .least = 1, .most = 100000, .preset = 20,
        .held_by = "logger"},
    [LOG_LINE_BYTES] = {"log-line-bytes", .least = 16, .most = 65536, .preset = 1024,
        .held_by = "logger"},
};

void read_limits(long limits[LIMIT_COUNT], const struct manifest *manifest) {
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        limits[limit] = LIMITS[limit].preset;
    for (struct setting at = before_first_setting(manifest); next_setting(&at);)
        for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
            if (same(at.key, LIMITS[limit].key))
                limits[limit] = read_number(&at, at.value, LIMITS[limit].least, LIMITS[limit].most);
}
