/* `import` is a keyword, so outside strings and comments it always belongs to an import statement.
 * That makes it enough to look wherever a statement could start: brackets need no counting, and
 * syntax newer or older than we know does no harm.
 */
#include "module/imports.h"

#include "base/limits.h"

#define MAX_NAME 1024 /* no file's path is made from a longer one */

struct scanner {
    const char *start, *at, *end;
    bool bracketed;           /* within `from a import (...)`, where lines may break */
    struct mb_import current; /* all but the name */
    struct mb_buf name;
    struct mb_imports *found;
};

static int peek(const struct scanner *scanner, size_t ahead)
{
    return (size_t)(scanner->end - scanner->at) > ahead ? (unsigned char)scanner->at[ahead] : -1;
}

static bool is_newline(int byte)
{
    return byte == '\n' || byte == '\r';
}

static bool is_word_byte(int byte)
{
    return byte == '_' || byte >= 0x80 || (byte >= '0' && byte <= '9') ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static void skip_comment(struct scanner *scanner)
{
    while (scanner->at < scanner->end && !is_newline(*scanner->at))
        scanner->at++;
}

/* Skips a backslash and what it escapes. */
static void skip_escape(struct scanner *scanner)
{
    bool crlf = peek(scanner, 1) == '\r' && peek(scanner, 2) == '\n';

    scanner->at += crlf ? 3 : peek(scanner, 1) >= 0 ? 2 : 1;
}

static bool at_three(const struct scanner *scanner, int quote)
{
    return peek(scanner, 0) == quote && peek(scanner, 1) == quote && peek(scanner, 2) == quote;
}

static void skip_string(struct scanner *scanner)
{
    int quote = peek(scanner, 0);
    bool triple = at_three(scanner, quote);
    size_t quotes = triple ? 3 : 1;

    for (scanner->at += quotes; scanner->at < scanner->end;) {
        int byte = (unsigned char)*scanner->at;
        if (byte == '\\') {
            skip_escape(scanner); /* even a raw string does not end at \" */
        } else if (byte == quote && (!triple || at_three(scanner, quote))) {
            scanner->at += quotes;
            return;
        } else if (!triple && is_newline(byte)) {
            return;
        } else {
            scanner->at++;
        }
    }
}

/* Moves past the next byte after which a statement could start, and returns it. */
static int skip_statement(struct scanner *scanner)
{
    while (scanner->at < scanner->end) {
        switch (*scanner->at) {
        case '\n':
        case '\r':
        case ';':
        case ':':
            return *scanner->at++;
        case '#':
            skip_comment(scanner);
            break;
        case '\'':
        case '"':
            skip_string(scanner);
            break;
        case '\\':
            skip_escape(scanner);
            break;
        default:
            scanner->at++;
        }
    }
    return -1;
}

static void skip_blanks(struct scanner *scanner)
{
    for (;;) {
        int byte = peek(scanner, 0);
        if (byte == ' ' || byte == '\t' || byte == '\f' || (scanner->bracketed && is_newline(byte)))
            scanner->at++;
        else if (byte == '\\' && is_newline(peek(scanner, 1)))
            skip_escape(scanner);
        else if (byte == '#' && scanner->bracketed)
            skip_comment(scanner);
        else
            return;
    }
}

static bool accept_byte(struct scanner *scanner, int byte)
{
    skip_blanks(scanner);
    if (peek(scanner, 0) != byte)
        return false;
    scanner->at++;
    return true;
}

static bool accept_keyword(struct scanner *scanner, const char *keyword)
{
    size_t len = 0;

    skip_blanks(scanner);
    for (; keyword[len]; len++)
        if (peek(scanner, len) != keyword[len])
            return false;
    if (is_word_byte(peek(scanner, len)))
        return false;
    scanner->at += len;
    return true;
}

/* Moves past a word, and returns its length. */
static size_t accept_word(struct scanner *scanner)
{
    size_t len = 0;

    skip_blanks(scanner);
    while (is_word_byte(peek(scanner, len)))
        len++;
    scanner->at += len;
    return len;
}

/* Adds a dotted name to the scanner's own. */
static bool accept_name(struct scanner *scanner)
{
    do {
        size_t len = accept_word(scanner);
        if (!len || scanner->name.len + len > MAX_NAME)
            return false;
        if (scanner->name.len)
            mb_buf_add_char(&scanner->name, '.');
        mb_buf_add(&scanner->name, scanner->at - len, len);
    } while (accept_byte(scanner, '.'));
    return true;
}

static int record(struct scanner *scanner, struct mb_error *err)
{
    struct mb_imports *found = scanner->found;

    if (found->count == MB_MAX_IMPORTS)
        return mb_fail(err, MB_ERR_LIMIT, "it imports more than the limit of %d names",
                       MB_MAX_IMPORTS);
    if (scanner->name.failed || !mb_grow(&found->items, found->count, sizeof *found->items) ||
        !(scanner->current.name = strdup(scanner->name.data)))
        return mb_fail_memory(err);
    found->items[found->count++] = scanner->current;
    return 0;
}

/* Reads what follows `import`. */
static int read_names(struct scanner *scanner, struct mb_error *err)
{
    size_t package_len = scanner->name.len;

    if (scanner->current.from && accept_byte(scanner, '*')) {
        mb_buf_add_str(&scanner->name, package_len ? ".*" : "*");
        return record(scanner, err);
    }
    scanner->bracketed = accept_byte(scanner, '(');
    do {
        mb_buf_truncate(&scanner->name, package_len);
        if (!accept_name(scanner))
            break;
        if (record(scanner, err) < 0)
            return -1;
        if (accept_keyword(scanner, "as"))
            accept_word(scanner);
    } while (accept_byte(scanner, ','));
    scanner->bracketed = false;
    return 0;
}

/* Reads an import statement, if one starts here. */
static int read_statement(struct scanner *scanner, bool nested, struct mb_error *err)
{
    scanner->current =
        (struct mb_import){.nested = nested, .offset = (size_t)(scanner->at - scanner->start)};
    mb_buf_truncate(&scanner->name, 0);
    scanner->current.from = accept_keyword(scanner, "from");
    while (scanner->current.from && accept_byte(scanner, '.'))
        scanner->current.level++;
    if (accept_keyword(scanner, "import") ||
        (scanner->current.from && accept_name(scanner) && accept_keyword(scanner, "import")))
        return read_names(scanner, err);
    return 0;
}

int mb_scan_imports(const char *text, size_t len, struct mb_imports *imports, struct mb_error *err)
{
    struct scanner scanner = {.start = text, .at = text, .end = text + len, .found = imports};
    bool nested = false;
    int status = 0;

    if (len >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        scanner.at += 3;
    for (int after = '\n'; after >= 0 && status == 0; after = skip_statement(&scanner)) {
        if (is_newline(after))
            nested = peek(&scanner, 0) == ' ' || peek(&scanner, 0) == '\t';
        nested |= after == ':';
        skip_blanks(&scanner);
        if (peek(&scanner, 0) == 'f' || peek(&scanner, 0) == 'i')
            status = read_statement(&scanner, nested, err);
    }
    mb_buf_free(&scanner.name);
    return status;
}

void mb_imports_free(struct mb_imports *imports)
{
    for (size_t i = 0; i < imports->count; i++)
        free(imports->items[i].name);
    free(imports->items);
    *imports = (struct mb_imports){0};
}
