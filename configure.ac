AC_PREREQ([2.69])
AC_INIT([modball], [0.2.0])
AC_CONFIG_SRCDIR([src/base/buf.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AC_CHECK_FUNCS([posix_spawn_file_actions_addclosefrom_np])
AC_SEARCH_LIBS([makecontext], [ucontext])

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARN_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_ARG_ENABLE([stub-only],
    [AS_HELP_STRING([--enable-stub-only], [build only the static stub, for --host])])
AM_CONDITIONAL([CONTROLLER], [test "$enable_stub_only" != yes])

AC_ARG_VAR([STUB_ARCH], [the ARCH in the name of the stub, if not the one that --host implies])
AC_ARG_VAR([STUB_EMULATOR], [what runs the stub on the build machine, to cross-build the controller])
AS_IF([test -z "$STUB_ARCH"], [
    AS_CASE([$host_cpu-$host_os],
        [armv7*|arm-*hf], [STUB_ARCH=armv7],
        [armv6*], [STUB_ARCH=armv6],
        [armv5*|arm-*], [STUB_ARCH=armv5],
        [i?86-*], [STUB_ARCH=i686],
        [mips64el-*], [STUB_ARCH=mipsel],
        [mips64-*], [STUB_ARCH=mips],
        [powerpc*], [STUB_ARCH=$(echo "$host_cpu" | sed s,powerpc,ppc,)],
        [STUB_ARCH=$host_cpu])
])

AS_IF([test "$enable_stub_only" != yes], [
    PKG_CHECK_MODULES([DEPS], [jansson >= 2.13
        libcrypto >= 1.1.1 libmd libpcre2-8 >= 10.34
        libssh2 >= 1.10 libuv >= 1.40 yaml-0.1 zlib])

    # This one is loaded when it is needed, and not linked.
    PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.4 libarchive < 4])
    AC_SEARCH_LIBS([dlopen], [dl])
])

AC_ARG_VAR([CHECK_ARGS], [arguments for pytest under make check, to run only some tests])

AC_CONFIG_FILES([Makefile modball.pc])
AC_OUTPUT
