AC_PREREQ([2.69])
AC_INIT([modball], [0.1.0])
AC_CONFIG_SRCDIR([src/base/buf.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_ARG_ENABLE([stub-only],
    [AS_HELP_STRING([--enable-stub-only], [build only the static stub, for --host])])
AM_CONDITIONAL([CONTROLLER], [test "$enable_stub_only" != yes])

AS_IF([test "$enable_stub_only" != yes], [
    PKG_CHECK_MODULES([DEPS], [jansson >= 2.13 libmd libssh2 >= 1.10 libuv >= 1.40 yaml-0.1 zlib])
    PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
