; The steps of a search and of a filter are the instructions that one would write by hand.
; run: passel opt %s -march=znver5 --verify-each --reparse-each --passes=lower-abi,legalize,isel,machine-cse,regalloc,peephole,frame,emit
; run: echo AVX2; passel opt %s -march=x86-64-v3 --verify-each --passes=lower-abi,legalize,isel,machine-cse,regalloc,peephole,frame,emit

; check: any:
; check: vpcmpd $$0,(%rdi),%zmm0,%k1
; nextln: vpcmpd $$0,64(%rdi),%zmm0,%k2
; nextln: kortestw %k2,%k1
; check: vzeroupper
; check: filter:
; check: vpcompressd %zmm0,(%rdi){%k1}
; check: AVX2
; check: any:
; check: vpcmpeqd 96(%rdi)
; check: vmovmskps
; not: vmovmskps
; check: filter:
; check: vpermd
; check: vpmaskmovd
define @any(ptr, i32) -> (i1) {
block0(v0: ptr, v1: i32):
  v2: <32 x i32> = splat v1
  v3: <32 x i32> = load v0
  v4: <32 x i1> = icmp.eq v3, v2
  v5: i1 = mask_any v4
  return v5
}

define @filter(ptr, ptr) {
block0(v0: ptr, v1: ptr):
  v2: <16 x i32> = load v1
  v3: <16 x i1> = icmp.sgt v2, <16 x i32> 0
  compress_store v0, v2, v3
  return
}
