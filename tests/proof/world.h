/* What the parts of the proof share. Only Frama-C reads these files. */
#pragma once
#include "credentials.h"
#include "lib/request.h"

/* `run` sets PART to one of these, and IS_MUTANT to 0 or 1. README.md says what each part shows. */
enum { CREDENTIALS, COMMAND_LINES, WORD_ENDS, EXECS_ARE_REACHED };

/* In `self`, CALLER stands for the caller's uid if that is neither root's nor a profile's, and
 * STRANGER for any uid that is none of these. */
enum { CALLER = 1, STRANGER = 2 };
_Static_assert(UID_DISCONNECTED > 2 && UID_LOCAL > 2 && UID_EXTERNAL > 2, "choose other stand-ins");

extern struct credentials self;
extern uid_t callers_uid;   /* the number that the program sees */
extern uid_t caller;        /* the same, as `self` has it */
extern uid_t named_profile; /* its uid, or 0 until the command line has been read */

extern bool ids_were_used; /* by a call that reads or changes them */

/* Each reading gives any value of its type. */
extern volatile int any_int;
extern volatile uid_t any_uid;

/* Leaves out the cases in which it is false. */
#define ASSUME(condition)                                                                          \
    while (!(condition))                                                                           \
    continue

/* Whether the call that asks is to fail. Either way, errno is then anything. */
bool fails(void);

void require(bool holds, const char *property);

/* The second property. Whatever prints, or reads a file, calls this first. */
void check_uids_for_input_or_output(void);

/*@ requires \valid(bytes + (0 .. size - 1));
    assigns bytes[0 .. size - 1] \from \nothing; */
void fill_with_anything(char *bytes, size_t size);
