#include "native/mode.h"

#include "base/text.h"

static bool parse_octal(const char *text, json_int_t *number)
{
    const char *digits = mb_after(text, "0o") ? text + 2 : text;
    char *end;

    *number = strtoll(digits, &end, 8);
    return end > digits && !end[strspn(end, " \t\n")];
}

/* The bits that a letter of "ugoa" governs; 0 for any other. */
static mode_t user_bits(char letter)
{
    return letter == 'u'   ? S_ISUID | S_IRWXU
           : letter == 'g' ? S_ISGID | S_IRWXG
           : letter == 'o' ? S_ISVTX | S_IRWXO
           : letter == 'a' ? MODE_BITS
                           : 0;
}

/* The bits that a letter after the operator stands for, across all three users. */
static mode_t permission_bits(char letter, mode_t mode)
{
    switch (letter) {
    case 'r':
        return 0444;
    case 'w':
        return 0222;
    case 'x':
        return 0111;
    case 'X':
        return S_ISDIR(mode) || (mode & 0111) ? 0111 : 0;
    case 's':
        return S_ISUID | S_ISGID;
    case 't':
        return S_ISVTX;
    default:
        return (mode >> (letter == 'u' ? 6 : letter == 'g' ? 3 : 0) & 7) * 0111;
    }
}

static bool apply_symbolic(const char *at, mode_t mask, mode_t *mode)
{
    do {
        mode_t users = 0;
        for (; user_bits(*at); at++)
            users |= user_bits(*at);
        while (*at == '+' || *at == '-' || *at == '=') {
            char operation = *at++;
            mode_t bits = 0;
            for (; *at && strchr("rwxXstugo", *at); at++)
                bits |= permission_bits(*at, *mode);
            bits &= users ? users : ~mask;
            if (operation == '=')
                *mode &= ~(users ? users : MODE_BITS);
            *mode = operation == '-' ? *mode & ~bits : *mode | bits;
        }
    } while (*at++ == ',');
    return !at[-1];
}

bool mode_apply(const json_t *spec, mode_t mask, mode_t *mode)
{
    json_int_t number = json_integer_value(spec);

    if (!json_is_integer(spec)) {
        if (!mb_json_is_string(spec))
            return false;
        if (!parse_octal(json_string_value(spec), &number))
            return apply_symbolic(json_string_value(spec), mask, mode);
    }
    *mode = (*mode & ~MODE_BITS) | ((mode_t)number & MODE_BITS);
    return number >= 0 && number <= (json_int_t)MODE_BITS;
}
