//! How an instruction sees a vector register, and the methods that emit such instructions.

/// A view of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// How many of its bytes are used.
    pub width: u8,
    /// The size of a lane, in bytes.
    pub lane: i64,
}

impl Shape {
    /// All 16 bytes.
    pub const fn full(lane: i64) -> Self {
        Self { width: 16, lane }
    }

    /// The low 8 bytes.
    pub const fn half(lane: i64) -> Self {
        Self { width: 8, lane }
    }

    /// The same bytes, divided differently.
    pub fn with_lane(self, lane: i64) -> Self {
        Self { lane, ..self }
    }
}

/// Defines, within the `impl` of a selector, the methods that emit an Advanced SIMD instruction and
/// give its result. Each architecture has opcode types of its own, so this names the formats
/// `Binary`, `Unary` and `Accumulate` that are in scope, and takes the bank of vector registers.
#[macro_export]
macro_rules! advanced_simd_emitters {
    ($bank:expr) => {
        fn vector_reg(&mut self, width: u8) -> Reg {
            self.out.new_reg(RegClass::new($bank, width.max(8)))
        }

        fn binary(
            &mut self,
            op: BinaryOp,
            Shape { width, lane }: Shape,
            left: Reg,
            right: impl Into<Source>,
        ) -> Reg {
            let result = self.vector_reg(width);
            self.emit(Binary { op, width, result, left, right: right.into(), lane });
            result
        }

        fn binary_of(&mut self, op: BinaryOp, shape: Shape, lhs: Value, rhs: Value) -> Reg {
            let (left, right) = (self.reg(lhs), self.reg(rhs));
            self.binary(op, shape, left, right)
        }

        fn unary(&mut self, op: UnaryOp, Shape { width, lane }: Shape, source: Reg) -> Reg {
            let result = self.vector_reg(width);
            self.emit(Unary { op, width, result, source, lane });
            result
        }

        fn unary_of(&mut self, op: UnaryOp, shape: Shape, value: Value) -> Reg {
            let source = self.reg(value);
            self.unary(op, shape, source)
        }

        fn accumulate(
            &mut self,
            op: AccumulateOp,
            Shape { width, lane }: Shape,
            kept: Reg,
            left: Reg,
            right: impl Into<Source>,
        ) -> Reg {
            let class = RegClass::new(self.out.bank(kept), width.max(8));
            let result = self.out.new_reg(class);
            self.emit(Accumulate { op, width, result, kept, left, right: right.into(), lane });
            result
        }
    };
}
