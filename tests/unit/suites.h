/* Declares NAME_suite() for each name in UNIT_SUITES (tests/unit/local.mk). */
#ifndef MB_TESTS_SUITES_H
#define MB_TESTS_SUITES_H

#include <check.h>

#define SUITE(name) Suite *name##_suite(void);
SUITES
#undef SUITE

/* A suite of one case, made of the NULL-terminated `tests`. */
Suite *suite_of(const char *name, const TTest *const *tests);

#endif
