; Machine IR is read, verified, and taken through either allocator.
; run: passel opt %s --verify-each --reparse-each --passes=regalloc,frame,emit
; run: passel opt %s --verify-each --passes=regalloc2,frame,emit
; check: addq -8(%rdi,%rsi,8),%rax
; check: addq -8(%rdi,
; run: sed 's/^  Test.8 v6/  Test.8 v9/' %s > undefined.pir
; fail: passel opt undefined.pir --passes=regalloc
; check: may not be defined
define @sum(ptr, i64) -> (i64) machine {
  frame outgoing 0 align 1
block0 frequency 1:
  Arguments def v0: integer8 in %rdi, def v1: integer8 in %rsi
  Mov.4 def v2: integer8, 0
  Jump -> block1(v1, v2)
block1(v3: integer8, v4: integer8) frequency 8:
  Add.8 def v5: integer8, tied0 v4, [v0 + v3 * 8 + -8] {access align 8}
  Lea.8 def v6: integer8, [v3 + -1]
  Test.8 v6, v6
  Jcc 5 -> block2 0.875, block3 0.125
block2 frequency 7:
  Jump -> block1(v6, v5)
block3 frequency 1:
  Ret v5 in %rax
}
