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

UNIT_OBJECTS = $(UNIT_SUITES:%=tests/unit/test_%.o) tests/unit/main.o

$(UNIT_OBJECTS): %.o: %.c Makefile libcore.la
	$(TEST_COMPILE) $(CHECK_CFLAGS) '-DSUITES=$(patsubst %,SUITE(%),$(UNIT_SUITES))'

tests/unit/unit: $(UNIT_OBJECTS) libcore.la
	$(TEST_LINK) $^ $(CHECK_LIBS)

EMBEDDED += tests/unit/templates.json tests/unit/templates.yml
CLEANFILES += $(UNIT_OBJECTS) tests/unit/unit
