/* For targets whose input names files. Linking this gives the process user, mount and network
 * namespaces of its own, or ends it with SANDBOX_UNAVAILABLE before it has read any input.
 */
#ifndef MB_TESTS_FUZZ_SANDBOX_H
#define MB_TESTS_FUZZ_SANDBOX_H

#include "fuzz/fuzz.h"

#define SANDBOX_UNAVAILABLE 77

/* Calls `body` with an empty tmpfs as the root directory, so that there is no other file to reach
 * and no program to run. Aborts if it leaves a descriptor open. A finding cannot be saved from in
 * there, so the input is first written to PROGRAM.input in the working directory. */
void sandbox_run(void (*body)(const char *data, size_t size), const uint8_t *data, size_t size);

/* Makes a file in the sandbox, and the folders above it. */
void sandbox_write(const char *path, const void *data, size_t len);

#endif
