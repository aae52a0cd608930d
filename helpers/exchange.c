/* exchange ONE OTHER: swaps two paths in one step, which mv can do only from coreutils 9.5. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

int main(int argc, char *argv[]) {
    if (argc != 3)
        errx(2, "usage: exchange ONE OTHER");
    if (renameat2(AT_FDCWD, argv[1], AT_FDCWD, argv[2], RENAME_EXCHANGE) != 0)
        err(1, "cannot swap %s and %s", argv[1], argv[2]);
    return 0;
}
