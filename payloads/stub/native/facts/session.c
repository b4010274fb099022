/* Who runs the module, in what environment, and when. */
#include "native/facts/facts.h"

#include "native/accounts.h"

#include <time.h>
#include <unistd.h>

static char **login_account(const char **name)
{
    for (char **variable = pool_split("LOGNAME USER LNAME USERNAME", " "); *variable; variable++) {
        *name = getenv(*variable);
        if (*name && **name) {
            char **account = account_named(USERS, *name);
            return account ? account : account_numbered(USERS, getuid());
        }
    }
    char **account = account_numbered(USERS, getuid());
    *name = account ? account[ACCOUNT_NAME] : pool_format("%lu", (unsigned long)getuid());
    return account;
}

void facts_user(json_t *facts)
{
    const char *name;
    char **account = login_account(&name);

    put_str(facts, "user_id", name);
    put_int(facts, "user_uid", account ? probe_number(account[ACCOUNT_ID]) : getuid());
    put_int(facts, "user_gid", account ? probe_number(account[ACCOUNT_GROUP_ID]) : getgid());
    if (account) {
        put_str(facts, "user_gecos", account[ACCOUNT_GECOS]);
        put_str(facts, "user_dir", account[ACCOUNT_HOME]);
        put_str(facts, "user_shell", account[ACCOUNT_SHELL]);
    }
    put_int(facts, "real_user_id", getuid());
    put_int(facts, "effective_user_id", geteuid());
    put_int(facts, "real_group_id", getgid());
    put_int(facts, "effective_group_id", getegid());
}

void facts_env(json_t *facts)
{
    json_t *env = object_at(facts, "env");

    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals)
            put_str(env, pool_copy(*entry, (size_t)(equals - *entry)), equals + 1);
    }
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static const char *format_time(const char *format, const struct tm *time)
{
    char text[64];

    return pool_copy(text, strftime(text, sizeof text, format, time));
}

void facts_date_time(json_t *facts)
{
    static const char local_formats[] =
        "year=%Y month=%m weekday=%A weekday_number=%w weeknumber=%W day=%d hour=%H minute=%M "
        "second=%S date=%Y-%m-%d time=%H:%M:%S iso8601_basic_short=%Y%m%dT%H%M%S tz=%Z "
        "tz_offset=%z";
    json_t *time = object_at(facts, "date_time");
    struct timespec now;
    struct tm local, utc;

    tzset();
    clock_gettime(CLOCK_REALTIME, &now);
    if (!localtime_r(&now.tv_sec, &local) || !gmtime_r(&now.tv_sec, &utc))
        module_fail_errno("cannot tell the time");
    for (char **name = pool_split(local_formats, " "); *name; name++) {
        const char *format = probe_pair(name, "=");
        put_str(time, *name, format_time(format, &local));
    }
    const char *epoch = pool_format("%lld", (long long)now.tv_sec);
    const char *iso8601 = format_time("%Y-%m-%dT%H:%M:%S", &utc);
    long micros = (long)now.tv_nsec / 1000;
    put_str(time, "epoch", epoch);
    put_str(time, "epoch_int", epoch);
    put_str(time, "iso8601", pool_format("%sZ", iso8601));
    put_str(time, "iso8601_micro", pool_format("%s.%06ldZ", iso8601, micros));
    put_str(time, "iso8601_basic",
            pool_format("%s%06ld", mb_json_get_string(time, "iso8601_basic_short"), micros));
    put_str(time, "tz_dst", tzname[*tzname[1] != '\0']);
}
