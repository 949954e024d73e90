; A scalable search needs no separate test of its comparison, and a filter compacts.
; run: passel opt %s --target=aarch64-linux-gnu -march=armv9-a --verify-each --reparse-each --passes=lower-abi,legalize,isel,machine-licm,machine-cse,regalloc,machine-copies,peephole,frame,block-layout,emit

; check: length:
; check: setffr
; nextln: ldff1b z0.b
; nextln: rdffr
; nextln: cmpeq $(=p\d).b,$(=p\d)/z,z0.b,0
; not: ptest
; check: brkb
define @length(ptr) -> (i64) {
block0(v0: ptr):
  jump block1(i64 0)
block1(v1: i64):
  v2: ptr = ptradd v0, v1
  v3: <vscale x 16 x i8>, v4: <vscale x 16 x i1> = first_faulting_load v2, <vscale x 16 x i1> 1
  v5: <vscale x 16 x i1> = icmp.eq v3, <vscale x 16 x i8> 0
  v6: <vscale x 16 x i1> = and v4, v5
  v7: i1 = mask_any v6
  branch v7, block3, block2
block2:
  v8: i64 = index_update v1, v4, 1
  jump block1(v8)
block3:
  v9: i64 = mask_first v6
  v10: i64 = add v1, v9
  return v10
}

; check: keep:
; check: whilelo $(=p\d).s,x2,x3
; check: ld1h z0.s
; check: compact z0.s
; check: st1h z0.s
define @keep(ptr, ptr, i64, i64) {
block0(v0: ptr, v1: ptr, v2: i64, v3: i64):
  v4: i64 = usub_sat v3, v2
  v5: <vscale x 4 x i1> = mask_prefix v4
  v6: <vscale x 4 x i16> = masked_load v1, v5, undef
  v7: <vscale x 4 x i1> = icmp.sgt v6, <vscale x 4 x i16> 0
  v8: <vscale x 4 x i1> = and v5, v7
  compress_store v0, v6, v8
  return
}
