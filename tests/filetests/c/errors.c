// Each error names its place, and parsing goes on to the next.
// fail: passel cc -c %s
#define TWICE(x) ((x) * missing)
struct point { int x; };

int first(struct point p) {
    // check: errors.c:8:14: error: 'struct point' has no member 'y'
    return p.y;
}

int second(const int n) {
    // check: errors.c:13:7: error: cannot assign to a read-only object of type 'const int'
    n = 1;
    // check: errors.c:16:9: error: 'missing' is undeclared
    // check: errors.c:3:25: note: expanded from macro 'TWICE'
    if (TWICE(n)) { return 1; } else { return 2; }
    // check: error: duplicate case value
    switch (n) { case 1: case 0 ... 2:; }
    // check: error: the function takes 1 arguments, but is given 2
    second(1, 2);
    // check: error: expected ';' before '}'
    return 0
}

// check: error: 'second' is declared as 'long (int)', but was 'int (int)'
// check: note: the previous declaration is here
long second(int);
// check: error: unknown type name 'size'
size length;
// check: error: this initializer is not a constant
int copy = length;
// check: error: static assertion failed: too small
_Static_assert(sizeof(struct point) > 4, "too small");
// check: error: a jump cannot enter a statement expression, or the scope of a variable-length array or a cleanup
void jump(int n) { goto inside; { int row[n]; inside:; } }
// check: error: nested functions are not supported
void outer(void) { void inner(void) {} }
