/* CPUs by the names that stubs go by: the ARCH of modball-stub(1). */
#ifndef MB_PAYLOAD_ARCH_H
#define MB_PAYLOAD_ARCH_H

#include "base/common.h"

/* The ARCH for a host's `uname -m`: a constant if it is known, or `machine` itself. `big_endian`
 * matters only for MIPS, whose name is the same either way. */
const char *mb_arch_of_host(const char *machine, bool big_endian);

/* The same for a name that a user gave, in which "mips" is the big-endian one. */
const char *mb_arch_named(const char *name);

/* Whether `name` is an ARCH that modball knows. */
bool mb_arch_is_known(const char *name);

/* The next older ARCH of the same family, whose programs this one runs too; or NULL. */
const char *mb_arch_plainer(const char *arch);

/* If `program` starts as an ELF file that `arch` cannot run, the name of its CPU; else NULL. */
const char *mb_arch_misfit(const char *arch, const char *program, size_t len);

#endif
