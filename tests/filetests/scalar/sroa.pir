; run: passel opt %s --passes=sroa,combine --verify-each

; check: define @fields
; not: slot
; check: return v1
define @fields(i32, i32) -> (i32) {
  slot0 = size 8 align 4
  slot1 = size 8 align 4
block0(v0: i32, v1: i32):
  store slot0, v0
  v2: ptr = ptradd slot0, i64 4
  store v2, v1
  memcpy slot1, slot0, i64 8
  v3: ptr = ptradd slot1, i64 4
  v4: i32 = load v3
  return v4
}

; A variable that is set on one path becomes a parameter of the join.
; check: define @join
; check: branch v0, block1, block2(i32 1)
; check: jump block2(i32 2)
define @join(i1) -> (i32) {
  slot0 = size 4 align 4
block0(v0: i1):
  store slot0, i32 1
  branch v0, block1, block2
block1:
  store slot0, i32 2
  jump block2
block2:
  v1: i32 = load slot0
  return v1
}

; check: define @punned
; check: lshr v0, 8
; nextln: trunc
define @punned(i32) -> (i8) {
  slot0 = size 4 align 4
block0(v0: i32):
  store slot0, v0
  v1: ptr = ptradd slot0, i64 1
  v2: i8 = load v1
  return v2
}

; check: define @escaped
; check: load slot0
define @escaped(ptr) -> (i32) {
  slot0 = size 4 align 4
block0(v0: ptr):
  store v0, slot0
  v1: i32 = load slot0
  return v1
}
