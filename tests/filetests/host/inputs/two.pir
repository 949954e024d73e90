passel-ir 1
file 1 "two.c"

define @hot_square(i32) -> (i32) !1:1:5 {
block0(v0: i32):
  v1: i32 = add v0, 1
  v2: i32 = add v1, 2
  v3: i32 = add v2, 3
  v4: i32 = mul v0, v0
  return v4
}

define @remainder(i32, i32) -> (i32) !1:2:5 {
block0(v0: i32, v1: i32):
  v2: i32 = srem v0, v1 !1:2:31
  return v2
}
