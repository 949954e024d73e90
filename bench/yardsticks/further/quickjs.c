/* Run JavaScript that calls, allocates, sorts, matches and serializes. */
#include "workload.h"
#include "quickjs.h"

static const char script[] =
    "const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);"
    "const tree = d => d ? {left: tree(d - 1), right: tree(d - 1)} : {leaf: d};"
    "const counts = new Map();"
    "for (const word of text.match(/[a-z]+/g)) counts.set(word, (counts.get(word) || 0) + 1);"
    "const ranked = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));"
    "const sieve = new Uint8Array(1e6);"
    "let primes = 0;"
    "for (let i = 2; i < sieve.length; i++)"
    "  if (!sieve[i]) { primes++; for (let j = 2 * i; j < sieve.length; j += i) sieve[j] = 1; }"
    "JSON.stringify([fib(30), primes, ranked, JSON.parse(JSON.stringify(tree(15)))]);";

int main(void) {
    JSContext *context = JS_NewContext(JS_NewRuntime());
    JS_SetPropertyStr(context, JS_GetGlobalObject(context), "text", JS_NewString(context, (char *)corpus(1 << 20)));
    JSValue result = JS_Eval(context, script, sizeof script - 1, "script", JS_EVAL_TYPE_GLOBAL);
    CHECK(JS_IsString(result));
    const char *text = JS_ToCString(context, result);
    mix_bytes(text, strlen(text));
    return finish();
}
