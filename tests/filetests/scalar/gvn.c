// run: passel opt %s -O2 --passes=sroa,combine,simplify-cfg,gvn,combine,dse,dce --verify-each
void unknown(void);
struct pair { int a, b; };

// check: define @other_type
// not: load
// check: return i32 1
int other_type(int *p, float *q) { *p = 1; *q = 2; return *p; }

// check: define @other_field
// not: load
// check: return i32 1
int other_field(struct pair *p, struct pair *q) { p->a = 1; q->b = 2; return p->a; }

// check: define @bytes_alias
// check: load
int bytes_alias(int *p, char *q) { *p = 1; *q = 2; return *p; }

// check: define @call_clobbers
// check: call
// nextln: load
int call_clobbers(int *p) { *p = 1; unknown(); return *p; }

// check: define @known_on_both_paths
// not: load
// check: return
int known_on_both_paths(int *p, int c) { if (c) { unknown(); *p = 1; } else *p = 2; return *p; }

// check: define @overwritten
// not: i32 1
// check: store v0, i32 2
void overwritten(int *p) { *p = 1; *p = 2; }

// check: define @implied
// check: icmp.sgt v0, i32 9
// not: icmp
// check: define @end
void implied(int x) { if (x > 9) { unknown(); if (x > 3) unknown(); } }
void end(void) {}
