; Each wrong rewrite is caught in the one function that it applies to.
; run: echo 'passel opt %s --plugin=$FIXTURE --passes=wrong --set=wrong.kind=$1 --check-each' > wrong
; fault: sh wrong operands
; check: pass `wrong` (from test-fixture) changed the behaviour in function `difference`: the return had
; nextln: input: (i32
; fault: sh wrong signedness
; nextln: in function `less`
; fault: sh wrong rounding
; check: in function `half`
; fault: sh wrong poison
; check: in function `wrapping`
; fault: sh wrong signed-zero
; check: in function `plus_zero`: the return had 0.0, and now has -0.0
; fault: sh wrong dead-store
; check: in function `overwrite`: the return had
; fault: sh wrong dead-call
; check: in function `calls`: where there was a call of @outside, there is now the return
; fault: sh wrong aliasing
; check: in function `overwrite`
; nextln: input: (ptr arg0, ptr arg0)
; fault: sh wrong speculation
; check: in function `maybe_load`: it used to run to the end, and now it reads 4 bytes at arg0, where its object need not reach
; fault: sh wrong hoisted-division
; check: in function `maybe_divide`: it used to run to the end, and now it divides by zero
; fault: sh wrong invented-store
; check: in function `masked`: by the return, the byte at arg0
; sameln: was not written, and now is
; fault: sh wrong lanes
; check: in function `first`
; fault: sh wrong alignment
; check: which is not aligned to 32
; fault: sh wrong endless
; check: in function `count_down`: it used to run to the end, and now it does not end

; The standard passes are right, and what cannot be run is counted.
; run: passel cc %s -O2 --check-each --emit=mir -o /dev/null
; check: changes agree
; sameln: machine IR:
passel-ir 1
function @outside

define @difference(i32, i32) -> (i32) {
block0(v0: i32, v1: i32):
  v2: i32 = sub v0, v1
  return v2
}

define @less(i32, i32) -> (i32) {
block0(v0: i32, v1: i32):
  v2: i1 = icmp.slt v0, v1
  v3: i32 = zext v2
  return v3
}

define @half(i32) -> (i32) {
block0(v0: i32):
  v1: i32 = sdiv v0, 2
  return v1
}

define @wrapping(i32) -> (i32) {
block0(v0: i32):
  v1: i32 = add v0, 1000
  return v1
}

define @plus_zero(f64) -> (f64) {
block0(v0: f64):
  v1: f64 = fadd v0, 0.0
  return v1
}

define @overwrite(ptr, ptr) -> (i32) {
block0(v0: ptr, v1: ptr):
  store v0, i32 1 align 4
  store v1, i32 2 align 4
  v2: i32 = load v0 align 4
  return v2
}

define @calls(i32) {
block0(v0: i32):
  call @outside, v0 : (i32)
  return
}

define @maybe_load(ptr, i32) -> (i32) {
block0(v0: ptr, v1: i32):
  v2: i1 = icmp.eq v1, i32 7
  branch v2, block1, block2
block1:
  v3: i32 = load v0 align 4
  return v3
block2:
  return i32 0
}

define @maybe_divide(i32, i32) -> (i32) {
block0(v0: i32, v1: i32):
  v2: i1 = icmp.ne v1, i32 0
  branch v2, block1, block2
block1:
  v3: i32 = udiv v0, v1
  return v3
block2:
  return i32 0
}

define @masked(ptr, <4 x i32>) {
block0(v0: ptr, v1: <4 x i32>):
  v2: <4 x i1> = icmp.ugt v1, <4 x i32> 20
  v3: <4 x i32> = load v0 align 4
  masked_store v0, v1, v2 align 4
  return
}

define @first(<4 x i32>) -> (i32) {
block0(v0: <4 x i32>):
  v1: <4 x i1> = icmp.ugt v0, <4 x i32> 20
  v2: i32 = mask_first v1
  return v2
}

define @count_down(i8) -> (i8) {
block0(v0: i8):
  jump block1(v0)
block1(v1: i8):
  v2: i8 = lshr v1, 1
  v3: i1 = icmp.ne v2, i8 0
  branch v3, block1(v2), block2
block2:
  return v1
}
