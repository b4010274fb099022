libcore_la_SOURCES += \
	src/vars/scope.h \
	src/vars/templar.h \
	src/vars/template.h
