#include "record.h"
#include <poll.h>
#include <pthread.h>
#include <sys/file.h>
#include <time.h>

/* Any number of failures can push out only each other. */
enum { MAX_REACHED = 1024, MAX_OTHERS = 256 };

struct entry {
    uint64_t count;
    int64_t last_time;
    uint16_t port, outcome;
    char name[260];
};

static int file = -1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void open_record(const struct request *request) {
    char path[sizeof STATE_DIR + sizeof request->profile.name + sizeof "/.hosts/" + MAX_NAME];
    int length = snprintf(path, sizeof path, STATE_DIR "/%s/.hosts", request->profile.name);
    mkdir(path, 0700);
    snprintf(path + length, sizeof path - length, "/%s", request->plugin);
    file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
}

/* Where the entry is, or may go. -1 if it has reached too many hosts already. */
static ssize_t place_for(struct entry *entry, const struct entry all[], size_t count) {
    size_t reached = 0;
    ssize_t oldest_other = -1;
    for (size_t i = 0; i < count; i++) {
        if (all[i].port == entry->port && all[i].outcome == entry->outcome &&
            strncmp(all[i].name, entry->name, sizeof entry->name) == 0) {
            entry->count += all[i].count;
            return (ssize_t)i;
        }
        if (all[i].outcome == REACHED)
            reached++;
        else if (oldest_other < 0 || all[i].last_time < all[oldest_other].last_time)
            oldest_other = (ssize_t)i;
    }
    if (entry->outcome == REACHED)
        return reached < MAX_REACHED ? (ssize_t)count : -1;
    return count - reached < MAX_OTHERS ? (ssize_t)count : oldest_other;
}

/* Another launch may be frozen while it has the lock, and we must get back to watching the rules.
 * So once a wait has been in vain, the threads that queue behind it do not wait too. */
static bool lock_file(void) {
    enum { WAITS = 20 };
    static int waits_left = WAITS;
    while (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || waits_left == 0)
            return false;
        waits_left--;
        poll(NULL, 0, 1);
    }
    waits_left = WAITS;
    return true;
}

void record(const char *name, uint16_t port, enum outcome outcome) {
    static struct entry all[MAX_REACHED + MAX_OTHERS];
    struct entry entry = {.count = 1, .last_time = time(NULL), .port = port, .outcome = outcome};
    snprintf(entry.name, sizeof entry.name, "%s", name);
    pthread_mutex_lock(&lock); /* our threads share the file's lock */
    ssize_t size = lock_file() ? pread(file, all, sizeof all, 0) : -1;
    ssize_t place = size >= 0 ? place_for(&entry, all, size / sizeof entry) : -1;
    if (place >= 0)
        (void)!pwrite(file, &entry, sizeof entry, place * (off_t)sizeof entry);
    flock(file, LOCK_UN);
    pthread_mutex_unlock(&lock);
}
