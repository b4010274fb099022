# Packs every installed module, and compares the result with what Ansible's own finder chooses.
check_PROGRAMS += tests/corpus/pack_each
tests_corpus_pack_each_LDADD = libcore.la
EXTRA_DIST += tests/corpus/compare.py
CORPUS_INTERPRETER = /usr/bin/python3

check-corpus: tests/corpus/pack_each
	$(CORPUS_INTERPRETER) -B $(srcdir)/tests/corpus/compare.py tests/corpus/pack_each </dev/null

.PHONY: check-corpus
