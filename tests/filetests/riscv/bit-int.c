// On RV64, a `_BitInt` of two registers is aligned and passed as `__int128` is.
// run: passel cc --target=riscv64-linux-gnu -O2 -S %s -o -
_Static_assert(_Alignof(_BitInt(65)) == 16 && sizeof(_BitInt(129)) == 32, "");
void unnamed(int, ...);

// check: call:
// unordered: li a2,5
// unordered: li a3,0
void call(void) { unnamed(1, (_BitInt(100))5); }
