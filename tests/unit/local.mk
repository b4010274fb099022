# Unit tests: tests/unit/test_NAME.c defines NAME_suite(). List NAME here.
UNIT_SUITES = \
	base \
	config \
	coroutine \
	engine \
	executor \
	inventory \
	json \
	known_hosts \
	module \
	scope \
	ssh_config \
	strategy \
	stream \
	target \
	template \
	yaml

UNIT_OBJECTS = $(UNIT_SUITES:%=tests/unit/test_%.o) tests/unit/main.o tests/unit/fake_transport.o \
	tests/unit/fake_play.o

# Check is looked for only now, since it may be installed after the first build.
CHECK_CFLAGS = $(shell $(PKG_CONFIG) --cflags check 2>/dev/null)
CHECK_LIBS = $(or $(shell $(PKG_CONFIG) --libs check 2>/dev/null), \
	$(error the unit tests need the Check library))

$(UNIT_OBJECTS): %.o: %.c Makefile libcore.la
	@: $(CHECK_LIBS)
	$(TEST_COMPILE) $(CHECK_CFLAGS) '-DSUITES=$(patsubst %,SUITE(%),$(UNIT_SUITES))'

tests/unit/unit: $(UNIT_OBJECTS) libcore.la
	$(TEST_LINK) $^ $(CHECK_LIBS)

EMBEDDED += tests/unit/templates-2.14.json tests/unit/templates.json tests/unit/templates.yml
CLEANFILES += $(UNIT_OBJECTS) tests/unit/unit
