/* Text that a terminal only displays. */
#pragma once

/* Leaves one line of valid UTF-8, of the same length, with no control character but tab. */
char *harmless(char *text);
