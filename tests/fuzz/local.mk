# Fuzz targets: tests/fuzz/fuzz_NAME.c, with seeds in tests/fuzz/seeds/NAME/. List NAME here.
FUZZ_TARGETS = \
	ansiballz \
	config \
	entries \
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
	plugin \
	runner \
	ssh_config \
	template \
	vault \
	yaml \
	zip

FUZZERS = $(FUZZ_TARGETS:%=tests/fuzz/fuzz_%)
FUZZ_OBJECTS = $(FUZZERS:=.o) tests/fuzz/replay.o tests/fuzz/sandbox.o tests/fuzz/stand_ins.o

$(FUZZ_OBJECTS): %.o: %.c Makefile libcore.la
	$(TEST_COMPILE)

# Without a fuzzing engine, a target replays the files that it is given.
FUZZ_ENGINE = tests/fuzz/replay.o
$(FUZZERS): %: %.o tests/fuzz/replay.o libcore.la
	$(TEST_LINK) $(filter-out %/replay.o %.la,$^) $(FUZZ_ENGINE) libcore.la \
	    $(FUZZ_WRAPS:%=-Wl,--wrap=%)

# The stub is no part of the library, so its targets bring its code along: see stand_ins.h. A
# module's exit skips the search for leaks, which needs /proc.
stub_fuzz_objects = $(patsubst %.c,%.fuzz.o,$(filter $(1:%=payloads/stub/%.c), \
	$(filter-out $(2:%=payloads/stub/%.c),$(STUB_FILES) $(NATIVE_FILES) $(NATIVE_FULL_FILES))))
NATIVE_FUZZ_OBJECTS = $(call stub_fuzz_objects,native/% runner/names payload/styles system, \
	native/registry native/full/%)
RUNNER_FUZZ_OBJECTS = $(call stub_fuzz_objects,runner/%, \
	runner/descendants runner/keeper runner/names runner/process runner/runner runner/signals)
ENTRIES_FUZZ_OBJECTS = $(call stub_fuzz_objects,payload/unpack modules/full/unarchive \
	native/full/entry_% native/full/scratch)
STUB_FUZZ_OBJECTS = $(NATIVE_FUZZ_OBJECTS) $(RUNNER_FUZZ_OBJECTS) $(ENTRIES_FUZZ_OBJECTS)
STUB_INCLUDED = $(filter %.h,$(STUB_FILES) $(NATIVE_FILES) $(NATIVE_FULL_FILES))

$(STUB_FUZZ_OBJECTS): %.fuzz.o: %.c Makefile $(STUB_INCLUDED)
	$(TEST_COMPILE) -Dmb_read_file=fuzz_read_file -Dmb_find_program=fuzz_find_program \
	    -Dfork=fuzz_fork -Dexit=_Exit
tests/fuzz/fuzz_runner.o: payloads/stub/runner/runner.c $(STUB_INCLUDED)

$(addprefix tests/fuzz/fuzz_,entries native runner): $(NATIVE_FUZZ_OBJECTS) tests/fuzz/stand_ins.o
$(addprefix tests/fuzz/fuzz_,entries plugin runner): tests/fuzz/sandbox.o
tests/fuzz/fuzz_entries: $(ENTRIES_FUZZ_OBJECTS)
tests/fuzz/fuzz_plugin: $(libmodball_la_OBJECTS)
tests/fuzz/fuzz_plugin: FUZZ_WRAPS = mb_helper_start mb_plugins_fork mb_random_token posix_spawnp send
tests/fuzz/fuzz_runner: $(RUNNER_FUZZ_OBJECTS)
tests/fuzz/fuzz_runner: FUZZ_WRAPS = linkat

fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(FUZZERS)

CLEANFILES += $(FUZZERS) $(FUZZ_OBJECTS) $(STUB_FUZZ_OBJECTS)

.PHONY: fuzzers
