libcore_la_SOURCES += \
	src/plugin/channel.c \
	src/plugin/channel.h \
	src/plugin/helper.c \
	src/plugin/helper.h \
	src/plugin/plugins.c \
	src/plugin/plugins.h \
	src/plugin/sources.c \
	src/plugin/sources.h \
	src/plugin/worker.c \
	src/plugin/worker.h

EMBEDDED += \
	src/plugin/python/boot.py \
	src/plugin/python/mb_action.py \
	src/plugin/python/mb_ansible.py \
	src/plugin/python/mb_cache.py \
	src/plugin/python/mb_callbacks.py \
	src/plugin/python/mb_caching_channel.py \
	src/plugin/python/mb_channel.py \
	src/plugin/python/mb_connection.py \
	src/plugin/python/mb_environment.py \
	src/plugin/python/mb_inventory.py \
	src/plugin/python/mb_lookup_plugins.py \
	src/plugin/python/mb_lookups.py \
	src/plugin/python/mb_main.py \
	src/plugin/python/mb_model.py \
	src/plugin/python/mb_plugins.py \
	src/plugin/python/mb_prompt.py \
	src/plugin/python/mb_results.py \
	src/plugin/python/mb_server.py \
	src/plugin/python/mb_rules.py \
	src/plugin/python/mb_task_vars.py \
	src/plugin/python/mb_values.py \
	src/plugin/python/mb_variables.py \
	src/plugin/python/mb_worker.py
