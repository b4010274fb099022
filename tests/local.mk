# Make expands the lists of unit suites and fuzz targets, so those programs have rules of their own.
TEST_COMPILE = $(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(DEFS) $(AM_CPPFLAGS) -I$(srcdir)/tests \
	-I$(srcdir)/payloads/stub $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) -c -o $@ $<
TEST_LINK = $(AM_V_CCLD)$(LIBTOOL) --silent --tag=CC --mode=link $(CC) $(CFLAGS) $(LDFLAGS) -o $@

include tests/corpus/local.mk
include tests/fuzz/local.mk
include tests/unit/local.mk

EXTRA_DIST += tests/bench tests/e2e tests/fuzz tests/in_coroutine.h tests/record-templates \
	tests/run tests/unit

RUN_TESTS = MODBALL_BUILD='$(abs_builddir)' $(srcdir)/tests/run

test-programs: tests/corpus/pack_each tests/unit/unit $(FUZZERS)

check-local: test-programs
	$(RUN_TESTS) $(CHECK_ARGS)

check-compat: all test-programs
	$(srcdir)/build-aux/check-compat .

# The tests that need it look here, or in $OPENSSH_PREFIX.
current-openssh:
	test -x openssh-10/bin/sshd || $(srcdir)/build-aux/conda-env '$(abs_builddir)/openssh-10' 'openssh=10'

# Cuts the connection at 200 seeded offsets for each runner; `make check` takes the first few.
check-faults: all
	MODBALL_TEST_CUTS=200 $(RUN_TESTS) tests/e2e/test_cut_short.py -k any_byte

# Runs every case of the native modules under Ansible too; `make check` takes a sample.
check-modules: all
	MODBALL_TEST_ANSIBLE_STRIDE=1 $(RUN_TESTS) tests/e2e/test_native_differential.py \
	    tests/e2e/test_native_accounts.py tests/e2e/test_native_system.py

check-install: dist
	CC='$(CC)' $(srcdir)/build-aux/check-install $(distdir).tar.gz '$(abs_srcdir)'

# BENCH_FLAGS=--help lists the workloads and options.
bench: all
	MODBALL_BUILD='$(abs_builddir)' /usr/bin/python3 -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

# Records again what Ansible makes of the test playbooks. The committed traces are from 2.20.
ANSIBLE_PLAYBOOK = ansible-playbook
record-traces:
	python3 -B $(srcdir)/tests/e2e/playbooks/record.py $(ANSIBLE_PLAYBOOK)

# Holds the playbooks that assert Ansible's behaviour to Ansible itself.
check-oracle:
	MODBALL_TEST_ORACLE=$$(command -v $(ANSIBLE_PLAYBOOK)) $(RUN_TESTS) tests/e2e/test_play_asserting.py

.PHONY: check-oracle current-openssh bench check-compat check-faults check-install check-modules record-traces test-programs
