#include "check.h"
#include <string.h>

#define TEXT(...) #__VA_ARGS__
#define EXPANDS(text, ...) CHECK(strcmp(text, TEXT(__VA_ARGS__)) == 0)
#define SELF SELF + 1
#define PING(x) x PONG
#define PONG(x) x PING
#define JOIN(a, b) a##b
#define JOIN3(a, b, c) a##b##c
#define COMMA(first, ...) f(first, ##__VA_ARGS__)
#define OPTIONAL(first, ...) f(first __VA_OPT__(,) __VA_ARGS__)
#define NAMED(rest...) g(rest)
#define NOTHING
#define CALL(f) f NOTHING(1)
#define TWICE(x) x x

#if -1 < 0u || !(1 ? 2 : 1 / 0) || (0 && 1 / 0) || 'a' != 97 || UNDEFINED || -1 >> 70 != -1
#error arithmetic
#elif !defined NOTHING || !defined(SELF) || !__has_include(<stdio.h>) || __has_include("absent.h")
#error operators
#elif !__has_builtin(__builtin_clzll) || __has_builtin(__builtin_absent) || !__has_attribute(__packed__)
#error features
#endif

#if 0
#unknown don't mind "this
#endif

#define VALUE 1
#pragma push_macro("VALUE")
#undef VALUE
_Pragma("pop_macro(\"VALUE\")")

int ma\
in(void) <%
    EXPANDS("SELF + 1", SELF);
    EXPANDS("1 2 3 PONG", PING(1)(2)(3));
    EXPANDS("1e+ <<= x", JOIN(1e, +) JOIN(<<, =) JOIN(, x) JOIN(, ));
    EXPANDS("13 2", JOIN3(1, , 3) JOIN3(, 2, ));
    EXPANDS("f(1) f(1, 2)", COMMA(1) COMMA(1, 2));
    EXPANDS("f(1 ) f(1 , 2)", OPTIONAL(1, NOTHING) OPTIONAL(1, 2));
    EXPANDS("g(1, (2, 3))", NAMED(1, (2, 3)));
    EXPANDS("\"a\\n\" '\"'", "a\n"   '"');
    EXPANDS("0 0 1", TWICE(__COUNTER__) __COUNTER__);
    int \u00e9t\u00e9<:1:> = {VALUE};
    CHECK(été[0] == 1);
#line 500 "other.c"
    CHECK(__LINE__ == 500 && strcmp(__FILE__, "other.c") == 0);
%>
