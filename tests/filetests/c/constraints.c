// Each line below is a program of its own that breaks one constraint.
// run: grep -v '^//' %s | while read -r line; do passel cc -std=gnu23 -fsyntax-only -xc - <<< "$line" 2>&1 | grep error:; done; true
// check: declared in a block cannot be 'static'
void f(void) { static void g(void); }
// nextln: only a variable can be thread-local
_Thread_local void f(void);
// nextln: only a function can be 'inline'
struct s { inline int a; };
// nextln: '_Alignas' needs a member or a variable in memory
typedef _Alignas(8) int t;
// nextln: '_Alignas' cannot lower an alignment
_Alignas(1) int a;
// nextln: 'struct s' is an incomplete type
_Alignas(struct s) int a;
// nextln: only in a parameter's outermost brackets
int a[static 3];
// nextln: only in a parameter's outermost brackets
void f(int (*a)[const 2]);
// nextln: '[*]' can be only in a prototype
void f(void) { int a[*]; }
// nextln: '[*]' can be only in a prototype
void f(int a[*]) {}
// nextln: only a pointer to an object can be 'restrict'
void (*restrict p)(void);
// nextln: needs a type without qualifiers
_Atomic(const int) a;
// nextln: repeats an earlier one
int a = _Generic(1, int: 1, long: 2, long: 3);
// nextln: only a function's definition can name parameters without their types
void f(size_t);
// nextln: must stand alone
void f(const void);
// nextln: the number of parameters does not match
int f(int, int); int f(a) int a; { return a; }
// nextln: a jump cannot enter
void f(int n) { goto l; int (*p)[n]; l:; }
// nextln: cannot have a variably modified type
void f(int n) { extern int (*p)[n]; }
// nextln: 'typeof' cannot be applied to a bit-field
struct { int a : 3; } s; typeof(s.a) b;
// nextln: the address of a register variable
void f(void) { register struct { int a; } s; &s.a; }
// nextln: global register variables are not supported
register int *p asm("rbx");
// nextln: cannot be aligned beyond their size
typedef int t __attribute__((aligned(16))); t a[4];
// nextln: only at an object's end
struct { int n, a[]; } s[2] = {{1, {2}}, {3}};
// nextln: only at an object's end
struct { int n; char a[]; } s[2] = {{1, "a"}};
// nextln: cannot be 'static'
static int a __attribute__((weak));
// nextln: cannot have a 'section'
void f(void) { int a __attribute__((section("s"))); }
// nextln: 'b' is both defined and an alias
int a, b __attribute__((alias("a"))) = 1;
// nextln: 'musttail' is not supported
void f(void) { [[gnu::musttail]] return f(); }
// nextln: needs an initializer
constexpr int a;
// nextln: neither 'extern' nor thread-local
extern constexpr int a = 1;
// nextln: cannot be 'volatile'
constexpr volatile int a = 1;
// nextln: this initializer is not a constant
void f(int n) { constexpr int a = n; }
// nextln: 'unsigned int' cannot hold this value
constexpr unsigned a = -1;
// nextln: 'float' cannot hold this value
constexpr float a = 0.1;
// nextln: 'int *' cannot hold this value
int a; constexpr int *p = &a;
