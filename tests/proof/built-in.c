/* Eva has these two built in, and checks what they require. Its header for that cannot stand beside
 * glibc's. */
#include FRAMA_C_STRINGS

/*@ requires valid_read_string(text);
    assigns \result \from indirect:text[0 ..]; */
unsigned long strlen(const char *text);

/*@ requires valid_read_nstring(text, most);
    assigns \result \from indirect:text[0 .. most - 1], indirect:most; */
unsigned long strnlen(const char *text, unsigned long most);
