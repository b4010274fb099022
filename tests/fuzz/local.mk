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
	vault \
	yaml \
	zip

FUZZERS = $(FUZZ_TARGETS:%=tests/fuzz/fuzz_%)
FUZZ_OBJECTS = $(FUZZERS:=.o) tests/fuzz/replay.o

$(FUZZ_OBJECTS): %.o: %.c Makefile libcore.la
	$(TEST_COMPILE)

# Without a fuzzing engine, a target replays the files that it is given.
FUZZ_ENGINE = tests/fuzz/replay.o
$(FUZZERS): %: %.o tests/fuzz/replay.o libcore.la
	$(TEST_LINK) $< $(FUZZ_EXTRA) $(FUZZ_ENGINE) libcore.la

# The stub is no part of the library, so its target brings its parsers along, and stands in for
# the host's files and programs.
NATIVE_FUZZ_OBJECTS = $(patsubst %.c,%.fuzz.o,$(filter payloads/stub/native/%.c %/names.c \
	%/styles.c,$(filter-out %/registry.c,$(NATIVE_FILES) $(STUB_FILES))))
$(NATIVE_FUZZ_OBJECTS): %.fuzz.o: %.c Makefile $(filter %.h,$(NATIVE_FILES) $(STUB_FILES))
	$(TEST_COMPILE) -Dmb_read_file=fuzz_read_file -Dmb_find_program=fuzz_find_program \
	    -Dfork=fuzz_fork
tests/fuzz/fuzz_native: $(NATIVE_FUZZ_OBJECTS)
tests/fuzz/fuzz_native: FUZZ_EXTRA = $(NATIVE_FUZZ_OBJECTS)

fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(FUZZERS)

CLEANFILES += $(FUZZERS) $(FUZZ_OBJECTS) $(NATIVE_FUZZ_OBJECTS)

.PHONY: fuzzers
