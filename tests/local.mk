# Unit tests: tests/unit/test_NAME.c defines NAME_suite(). List NAME here.
UNIT_SUITES = \
	base \
	config \
	json \
	known_hosts \
	module \
	scope \
	ssh_config \
	stream \
	target \
	template \
	yaml

# Fuzz targets: tests/fuzz/fuzz_NAME.c, with seeds in tests/fuzz/seeds/NAME/. List NAME here.
FUZZ_TARGETS = \
	ansiballz \
	config \
	frame \
	imports \
	inventory \
	json \
	keyfile \
	keyvalue \
	known_hosts \
	native \
	pattern \
	playbook \
	ssh_config \
	template \
	yaml \
	zip

EXTRA_DIST += tests/e2e tests/fuzz tests/unit tests/bench tests/run
EXTRA_DIST += tests/record-templates
EMBEDDED += tests/unit/templates.json tests/unit/templates.yml

# Both lists are expanded by make, so these programs have rules of their own.
TEST_COMPILE = $(CC) $(DEFS) $(AM_CPPFLAGS) -I$(srcdir)/tests -I$(srcdir)/payloads/stub \
	$(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS)
TEST_LINK = $(LIBTOOL) --silent --tag=CC --mode=link $(CC) $(CFLAGS) $(LDFLAGS)
UNIT_OBJECTS = $(UNIT_SUITES:%=tests/unit/test_%.o) tests/unit/main.o
FUZZERS = $(FUZZ_TARGETS:%=tests/fuzz/fuzz_%)

$(UNIT_OBJECTS) $(FUZZERS:=.o) tests/fuzz/replay.o: %.o: %.c Makefile libcore.la
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(TEST_COMPILE) $(CHECK_CFLAGS) \
		'-DSUITES=$(patsubst %,SUITE(%),$(UNIT_SUITES))' -c -o $@ $<

tests/unit/unit: $(UNIT_OBJECTS) libcore.la
	$(AM_V_CCLD)$(TEST_LINK) -o $@ $^ $(CHECK_LIBS)

# Without a fuzzing engine, a target replays the files that it is given.
FUZZ_ENGINE = tests/fuzz/replay.o
$(FUZZERS): %: %.o tests/fuzz/replay.o libcore.la
	$(AM_V_CCLD)$(TEST_LINK) -o $@ $< $(FUZZ_EXTRA) $(FUZZ_ENGINE) libcore.la

# The native modules are no part of the library, so their target brings them along.
NATIVE_FUZZ_OBJECTS = $(patsubst %.c,%.fuzz.o,$(filter payloads/stub/native/%.c, \
	$(filter-out %/registry.c,$(NATIVE_FILES))))
$(NATIVE_FUZZ_OBJECTS): %.fuzz.o: %.c Makefile $(filter %.h,$(NATIVE_FILES))
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(TEST_COMPILE) -c -o $@ $<
tests/fuzz/fuzz_native: $(NATIVE_FUZZ_OBJECTS)
tests/fuzz/fuzz_native: FUZZ_EXTRA = $(NATIVE_FUZZ_OBJECTS)
CLEANFILES += $(NATIVE_FUZZ_OBJECTS)

CLEANFILES += $(UNIT_OBJECTS) tests/unit/unit $(FUZZERS) $(FUZZERS:=.o) \
	tests/fuzz/replay.o

RUN_TESTS = MODBALL_BUILD='$(abs_builddir)' $(srcdir)/tests/run

test-programs: tests/unit/unit $(FUZZERS)

check-local: test-programs
	$(RUN_TESTS) $(CHECK_ARGS)

.PHONY: test-programs

# Packs every installed module, and compares the result with what Ansible's own finder chooses.
check_PROGRAMS += tests/corpus/pack_each
tests_corpus_pack_each_LDADD = libcore.la
test-programs: tests/corpus/pack_each
EXTRA_DIST += tests/corpus/compare.py
CORPUS_INTERPRETER = /usr/bin/python3

check-corpus: tests/corpus/pack_each
	$(CORPUS_INTERPRETER) -B $(srcdir)/tests/corpus/compare.py tests/corpus/pack_each </dev/null

.PHONY: check-corpus

fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(FUZZERS)

check-compat: all test-programs
	$(srcdir)/build-aux/check-compat .

# Cuts the connection at 200 seeded offsets for each runner; `make check` takes the first few.
check-faults: all
	MODBALL_TEST_CUTS=200 $(RUN_TESTS) tests/e2e/test_cut_short.py -k any_byte

EXTRA_DIST += build-aux/check-install build-aux/manual-example

check-install: dist
	CC='$(CC)' $(srcdir)/build-aux/check-install $(distdir).tar.gz '$(abs_srcdir)'

.PHONY: check-install

# BENCH_FLAGS=--help lists the workloads and options.
bench: all
	MODBALL_BUILD='$(abs_builddir)' /usr/bin/python3 -B $(srcdir)/tests/bench/bench.py $(BENCH_FLAGS)

EXTRA_DIST += build-aux/check-compat build-aux/check-includes build-aux/fuzz build-aux/lint \
	build-aux/quickstart

.PHONY: bench check-compat check-faults fuzzers

# Records again what Ansible makes of the test playbooks. The committed traces are from 2.20.
ANSIBLE_PLAYBOOK = ansible-playbook
record-traces:
	python3 -B $(srcdir)/tests/e2e/playbooks/record.py $(ANSIBLE_PLAYBOOK)

.PHONY: record-traces
