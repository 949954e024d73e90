; One loop's exit is the next one's way in, and a value of the first is used past both.
; run: passel opt %s --passes=unroll --verify-each
; check: define @neighbours
; check: store v0
; check: store v0
passel-ir 1
define @neighbours(ptr, i32) -> (i32) {
block0(v0: ptr, v1: i32):
  jump block1(i32 0)
block1(v2: i32):
  v3: i1 = icmp.slt v2, i32 2
  branch v3, block2, block4(i32 1)
block2:
  v4: i1 = icmp.eq v2, v1
  v5: i32 = add nsw v2, 1
  branch v4, block3, block1(v5)
block3:
  return v2
block4(v6: i32):
  store v0, v6
  v7: i32 = add nsw v6, -1
  v8: i1 = icmp.sgt v6, i32 0
  branch v8, block4(v7), block5
block5:
  return i32 9
}
