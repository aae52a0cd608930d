/* The limits that a manifest can set. KEYS in helpers/jail/manifest.c names and bounds them. */
#pragma once

/* The order stays: after an upgrade, a supervisor that is running starts the new logger. */
enum limit {
    MEMORY_MB,
    PROCESSES,
    OPEN_FILES,
    FILE_SIZE_MB,
    TMP_MB,
    CPU_SECONDS,
    TIMEOUT_SECONDS,
    NICE,
    CPU_PERCENT,
    IO_READ_MBPS,
    IO_WRITE_MBPS,
    LOG_LINES,
    LOG_LINE_BYTES,
    STATE_MB,
    LIMIT_COUNT
};

struct limit_setting {
    char key[24];
    long value; /* 0 means no limit */
};

/* GRACE_MS is how long a plugin has to go once it is asked. The logger exits with COMPLAINT plus a
 * limit, if the plugin's last lines speak of that limit. It adds MID_LINE if it gave up in one. */
enum { MB = 1024 * 1024, GRACE_MS = 2000, COMPLAINT = 64, MID_LINE = 32 };
