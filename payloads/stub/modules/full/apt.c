/* apt through apt-get, apt-cache and dpkg-query, where the real module has python3-apt. */
#include "native/full/dpkg.h"
#include "native/full/http.h"
#include "native/full/scratch.h"
#include "native/path.h"
#include "native/wildcard.h"

#include <time.h>
#include <unistd.h>

#define NOTHING_DONE "\n0 upgraded, 0 newly installed, 0 to remove"

static const struct native_option options[] = {
    {.name = "package", .type = OPTION_LIST, .aliases = "name pkg"},
    {.name = "state",
     .type = OPTION_STR,
     .choices = "absent build-dep fixed latest present",
     .lacks = "build-dep fixed",
     .fallback = "present"},
    {.name = "deb", .type = OPTION_PATH},
    {.name = "upgrade", .type = OPTION_STR, .choices = "dist full no safe yes", .fallback = "no"},
    {.name = "update_cache", .type = OPTION_BOOL, .aliases = "update-cache"},
    {.name = "update_cache_retries", .type = OPTION_INT, .fallback = "5"},
    {.name = "update_cache_retry_max_delay", .type = OPTION_INT, .fallback = "12"},
    {.name = "cache_valid_time", .type = OPTION_INT, .fallback = "0"},
    {.name = "default_release", .type = OPTION_STR, .aliases = "default-release"},
    {.name = "install_recommends", .type = OPTION_BOOL, .aliases = "install-recommends"},
    {.name = "dpkg_options", .type = OPTION_STR, .fallback = "force-confdef,force-confold"},
    {.name = "lock_timeout", .type = OPTION_INT, .fallback = "60"},
    {.name = "purge", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "autoremove", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "autoclean", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "clean", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "only_upgrade", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "fail_on_autoremove", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "force", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "force_apt_get", .type = OPTION_BOOL, .fallback = "false"}, /* it always does */
    {.name = "auto_install_module_deps", .type = OPTION_BOOL},           /* it has none */
    {.name = "allow_change_held_packages", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "allow_unauthenticated",
     .type = OPTION_BOOL,
     .aliases = "allow-unauthenticated",
     .fallback = "false"},
    {.name = "allow_downgrade",
     .type = OPTION_BOOL,
     .aliases = "allow-downgrade allow_downgrades allow-downgrades",
     .fallback = "false"},
    {.name = "policy_rc_d", .type = OPTION_INT, .unimplemented = true},
    {0},
};

struct package {
    const char *name;     /* perhaps with ":ARCH" */
    const char *relation; /* "=", ">=" or NULL */
    const char *version;  /* with "=", it may hold wildcards */
};

static struct command apt_get(const char *const *words)
{
    static const char *const flags[][2] = {
        {"force", "--force-yes"},
        {"purge", "--purge"},
        {"autoremove", "--auto-remove"},
        {"only_upgrade", "--only-upgrade"},
        {"allow_unauthenticated", "--allow-unauthenticated"},
        {"allow_downgrade", "--allow-downgrades"},
        {"allow_change_held_packages", "--allow-change-held-packages"},
    };
    struct command command = command_of(
        WORDS("apt-get", "-y", "-o",
              pool_format("DPkg::Lock::Timeout=%lld", (long long)arg_int("lock_timeout"))));

    for (char **option = pool_split(arg_str("dpkg_options"), ", "); *option; option++)
        command_option(&command, "-o", pool_format("Dpkg::Options::=--%s", *option));
    for (size_t i = 0; i < MB_COUNT(flags); i++)
        command_flag(&command, flags[i][1], arg_bool(flags[i][0]));
    command_flag(&command, "--no-remove",
                 arg_bool("fail_on_autoremove") && !arg_is("state", "absent"));
    if (arg_value("install_recommends"))
        command_option(&command, "-o",
                       pool_format("APT::Install-Recommends=%d", arg_bool("install_recommends")));
    command_option(&command, "-t", arg_filled("default_release"));
    command_flag(&command, "--simulate", task.check_mode);
    command_add(&command, words);
    return command;
}

/* The diff is apt-get's plan: what it says between reading its state and the totals. */
static void report_plan(const char *output)
{
    const char *state = strstr(output, "Reading state information...");
    const char *start = state && strchr(state, '\n') ? strchr(state, '\n') + 1 : output;
    const char *totals = strstr(start, " upgraded, ");
    json_t *diff = object_at(task.result, "diff");

    if (task.diff && totals)
        put_str(diff, "prepared",
                pool_copy(start, (size_t)(totals - start) + strcspn(totals, "\n")));
}

static struct child commit(const struct command *command)
{
    struct child child = command_run(command);

    tool_report(&child);
    if (child.rc != 0) {
        put_int(task.result, "rc", child.rc);
        module_fail("'%s' failed: %s", child_join((char *const *)command->argv), child.err.data);
    }
    report_plan(child.out.data);
    return child;
}

static struct child commit_words(const char *const *words)
{
    struct command command = apt_get(words);
    struct child child = commit(&command);

    module_changed(!strstr(child.out.data, NOTHING_DONE));
    return child;
}

static time_t cache_time(void)
{
    struct stat status;

    return stat("/var/lib/apt/periodic/update-success-stamp", &status) == 0 ||
                   stat("/var/lib/apt/lists", &status) == 0
               ? status.st_mtime
               : 0;
}

/* Left to itself, apt-get only warns of a source that it cannot reach. */
static void fetch_lists(void)
{
    json_int_t delay = 1, longest = arg_int("update_cache_retry_max_delay");

    for (json_int_t attempt = 1;; attempt++, delay += delay < longest ? delay : 0) {
        struct child child =
            tool_run(WORDS("apt-get", "-q", "-o", "APT::Update::Error-Mode=any", "update"));
        if (child.rc == 0)
            return;
        if (attempt >= arg_int("update_cache_retries"))
            module_fail("Failed to update apt cache: %s", child.err.data);
        sleep((unsigned)(delay < longest ? delay : longest > 0 ? longest : 0));
    }
}

static bool update_cache(void)
{
    time_t before = cache_time();

    if ((!arg_bool("update_cache") && !arg_int("cache_valid_time")) ||
        time(NULL) - before < arg_int("cache_valid_time"))
        return false;
    if (!task.check_mode)
        fetch_lists();
    return task.check_mode || cache_time() != before;
}

static void report_cache(bool updated)
{
    put_bool(task.result, "cache_updated", updated);
    put_int(task.result, "cache_update_time", cache_time());
}

static bool satisfies(const char *version, const struct package *package)
{
    if (!version || !package->relation)
        return version;
    if (mb_streq(package->relation, "="))
        return wildcard_matches(package->version, version);
    return tool_run(WORDS("dpkg", "--compare-versions", version, "ge", package->version)).rc == 0;
}

static struct package parse_package(const char *text)
{
    size_t len = strcspn(tool_operand(text = text_strip(text)), ">=");
    const char *relation = !text[len] ? NULL : text[len] == '>' ? ">=" : "=";
    const char *version = relation ? mb_after(text + len, relation) : "";

    if (!version || strchr(version, '='))
        module_fail("invalid package spec: %s", text);
    return (struct package){pool_copy(text, len), relation, version};
}

/* The version that apt would install: "(none)" for a virtual package, and NULL for a name that it
 * does not know, which apt-get would go on to try as a regular expression. */
static const char *candidate_of(const char *policies, const char *name)
{
    const char *block = strstr(policies, pool_format("\n%s:\n", name));

    if (!block && strchr(name, ':'))
        return candidate_of(policies, pool_copy(name, strcspn(name, ":")));
    return block ? pool_split(strstr(block, "Candidate: "), " \n")[1] : NULL;
}

/* The task's packages that may need work, with wildcards in their names spelled out. */
static struct command packages_to_check(void)
{
    struct command specs = {0};

    for (char **spec = arg_list("package"); *spec; spec++) {
        struct package package = parse_package(*spec);
        size_t count = specs.count;
        if (!strpbrk(package.name, "*?[")) {
            command_flag(&specs, *spec,
                         *package.name && (arg_is("state", "latest") || arg_bool("only_upgrade") ||
                                           !satisfies(dpkg_version(package.name), &package)));
            continue;
        }
        for (char **name = pool_split(child_output(WORDS("apt-cache", "pkgnames")), "\n"); *name;
             name++)
            if (wildcard_matches(package.name, *name))
                command_add(&specs,
                            WORDS(pool_format("%s%s", *name, *spec + strcspn(*spec, ">="))));
        if (specs.count == count)
            module_fail("No package(s) matching '%s' available", package.name);
    }
    return specs;
}

/* What to ask apt-get for, or NULL if the package is as wanted. */
static const char *request_for(const struct package *package, const char *policies)
{
    const char *installed = dpkg_version(package->name);
    const char *candidate = candidate_of(policies, package->name);
    bool upgrades = arg_is("state", "latest") || arg_bool("only_upgrade");

    if (!installed && arg_bool("only_upgrade"))
        return NULL;
    if (!candidate)
        module_fail("No package matching '%s' is available", package->name);
    if (!installed && mb_streq(candidate, "(none)") && dpkg_provider(package->name))
        return upgrades ? dpkg_provider(package->name) : NULL;
    if (mb_streq(package->relation, "="))
        return satisfies(installed, package)
                   ? NULL
                   : pool_format("%s=%s", package->name, package->version);
    if (satisfies(installed, package) && (!upgrades || mb_streq(installed, candidate)))
        return NULL;
    if (!satisfies(candidate, package))
        module_fail("no available installation candidate for %s>=%s", package->name,
                    package->version);
    return package->name;
}

static void install(void)
{
    struct command specs = packages_to_check(), policy = command_of(WORDS("apt-cache"));
    struct command requests = command_of(WORDS("install"));

    if (!specs.count)
        return;
    command_option(&policy, "-t", arg_filled("default_release"));
    command_add(&policy, WORDS("policy"));
    for (size_t i = 0; i < specs.count; i++)
        command_add(&policy, WORDS(parse_package(specs.argv[i]).name));
    const char *policies = pool_format("\n%s", tool_check(command_run(&policy)).out.data);
    for (size_t i = 0; i < specs.count; i++) {
        struct package package = parse_package(specs.argv[i]);
        command_add(&requests, WORDS(request_for(&package, policies)));
    }
    if (requests.count > 1)
        commit_words(requests.argv);
}

/* A package that the task names is wanted for itself, so autoremove must spare it. */
static void mark_as_wanted(void)
{
    const char *automatic = text_read("/var/lib/apt/extended_states").data;
    struct command mark = command_of(WORDS("apt-mark", "manual"));
    size_t count = mark.count;

    for (char **spec = arg_list("package"); *spec; spec++) {
        const char *name = parse_package(*spec).name;
        const char *entry = strstr(automatic, pool_format("Package: %s\n", name));
        const char *flag = entry ? strstr(entry, "Auto-Installed: ") : NULL;
        command_flag(&mark, name, flag && mb_after(flag, "Auto-Installed: 1"));
    }
    if (mark.count > count && !task.check_mode)
        tool_check(command_run(&mark));
}

static void uninstall(void)
{
    struct command requests = command_of(WORDS("-q", "remove"));
    size_t count = requests.count;

    for (char **spec = arg_list("package"); *spec; spec++) {
        struct package package = parse_package(*spec);
        for (char ***known = dpkg_packages(); *known; known++) {
            char **entry = *known;
            bool is_there = !mb_streq(entry[DPKG_STATUS], "config-files") || arg_bool("purge");
            if (is_there && dpkg_is_named(entry, package.name) &&
                satisfies(entry[DPKG_VERSION], &package))
                command_add(&requests,
                            WORDS(pool_format("%s:%s", entry[DPKG_NAME], entry[DPKG_ARCH])));
        }
    }
    if (requests.count > count)
        commit_words(requests.argv);
}

static void install_file(const char *source)
{
    /* apt-get knows a file by its ending. */
    const char *link = scratch_path("package.deb");

    if (!arg_is("state", "present"))
        module_fail("deb only supports state=present");
    if (strstr(source, "://"))
        http_download(source, mb_basename(link));
    else if (symlink(path_absolute(source), link) < 0)
        module_fail_errno("cannot link to %s", source);
    struct child shown = tool_run(
        WORDS("dpkg-deb", "--showformat", "${Package}:${Architecture} ${Version}", "--show", link));
    char **fields = pool_split(shown.out.data, " ");
    if (shown.rc != 0 || !fields[0])
        module_fail("Unable to install package %s: %s", source, shown.err.data);
    if (!mb_streq(dpkg_version(fields[0]), fields[1]))
        commit_words(WORDS("install", link));
}

static void upgrade(void)
{
    bool may_remove = arg_is("upgrade", "dist") || arg_is("upgrade", "full");
    struct child child =
        commit_words(may_remove ? WORDS("dist-upgrade") : WORDS("upgrade", "--with-new-pkgs"));

    put_str(task.result, "msg", child.out.data);
    if (!module_has_changed())
        json_object_del(task.result, "diff");
}

/* These verbs take none of the options of an installation. */
static struct child clean(const char *verb)
{
    struct command command =
        command_of(WORDS("apt-get", verb, task.check_mode ? "--simulate" : NULL));

    return commit(&command);
}

static void run(void)
{
    bool has_packages = json_array_size(arg_value("package"));
    bool upgrades =
        !arg_is("upgrade", "no") ||
        (arg_is("state", "latest") && mb_streq(words_join(arg_list("package"), ","), "*"));

    task.before_report = tool_trim_failure;
    if (setenv("DEBIAN_FRONTEND", "noninteractive", true) < 0 ||
        setenv("DEBIAN_PRIORITY", "critical", true) < 0)
        pool_exhausted();
    module_changed(false);
    if (arg_bool("clean")) {
        clean("clean");
        /* Under 2.14 the rest of the task goes on, and the cleaning is no change. */
        if (task.ansible_minor > 14 && !has_packages && !upgrades && !arg_str("deb")) {
            put_str(task.result, "msg", mb_json_get_string(task.result, "stdout"));
            module_changed(true);
            return;
        }
        json_object_del(task.result, "diff");
    }
    bool updated = update_cache();
    if (upgrades) {
        upgrade();
    } else if (arg_str("deb")) {
        install_file(arg_str("deb"));
    } else if (has_packages && arg_is("state", "absent")) {
        uninstall();
    } else if (has_packages) {
        report_cache(updated);
        install();
        mark_as_wanted();
    } else if (arg_bool("autoclean")) {
        module_changed(strstr(clean("autoclean").out.data, "\nDel "));
    } else if (arg_bool("autoremove")) {
        commit_words(WORDS("autoremove"));
    } else {
        report_cache(updated);
        module_changed(updated);
    }
}

const struct native_module apt_module = {
    .name = "apt",
    .summary = "Install, upgrade or remove packages with apt-get",
    .source_crc = 0xb7ab26ab,
    .options = options,
    .exclusive = "deb package upgrade",
    .run = run,
};
