//! The operations behind builtins.

use super::function::Lowering;
use crate::ast::{ExprId, ExprKind, Intrinsic};
use crate::source::Loc;
use crate::types::Type;
use passel_sdk::ir::{self, Access, Effects, InlineAsm, IntCC, Opcode, Template, Value};
use smallvec::SmallVec;

impl Lowering<'_, '_> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[ExprId],
        ty: Type,
        loc: Loc,
    ) -> Value {
        if let Intrinsic::Routine(routine) = intrinsic {
            return self.routine_value(routine, operands, ty);
        }
        let values: SmallVec<[Value; 4]> =
            operands.iter().map(|&operand| self.own_value(operand)).collect();
        let format = self.types.ir(ty);
        self.at(loc);
        let object = |this: &Self, ty: Type| this.object(values[0], ty);
        match intrinsic {
            Intrinsic::Expect(_) => return values[0],
            Intrinsic::IsConstant => {
                let truth = self.b.constant_p(values[0]);
                return self.b.zext(format, truth);
            }
            Intrinsic::Alloca { align } => return self.b.alloca(values[0], align),
            Intrinsic::FrameAddress(depth) => return self.b.frame_address(depth),
            Intrinsic::ReturnAddress(depth) => return self.b.return_address(depth),
            Intrinsic::VaArg => {
                let value = self.b.va_arg(format, values[0]);
                return self.without_stray_bits(value, ty);
            }
            Intrinsic::Routine(_) => unreachable!("it was called above"),
            Intrinsic::Fma => return self.b.fma(values[0], values[1], values[2]),
            Intrinsic::Memory(opcode) => return self.memory_operation(opcode, operands, &values),
            Intrinsic::Overflow(opcode) => {
                return self.checked_arithmetic(opcode, operands, &values);
            }
            Intrinsic::Shuffle => {
                let indices: Vec<_> = values[2..]
                    .iter()
                    .map(|&index| self.b.const_int(index).unwrap_or(-1) as i32)
                    .collect();
                return self.b.shuffle(values[0], values[1], &indices);
            }
            Intrinsic::VariableShuffle => {
                return self.variable_shuffle(ty, values[0], values[1], values[2]);
            }
            Intrinsic::Lanes(opcode, immediate) => {
                return self.vector_operation(Template { immediate, ..opcode.into() }, values, ty);
            }
            Intrinsic::AtomicLoad(ordering) => return self.atomic_load(object(self, ty), ordering),
            Intrinsic::AtomicRmw(op, ordering) => {
                return self.atomic_modify(op, object(self, ty), values[1], ordering);
            }
            Intrinsic::CompareExchange(ordering) => {
                let ty = self.ty(operands[2]);
                let swapped = self.compare_exchange(
                    object(self, ty),
                    self.object(values[1], ty),
                    values[2],
                    ordering,
                );
                return self.b.zext(format, swapped);
            }
            Intrinsic::AtomicStore(ordering) => {
                self.atomic_store(object(self, self.ty(operands[1])), values[1], ordering)
            }
            Intrinsic::Fence(ordering) => drop(self.b.fence(ordering)),
            Intrinsic::CompilerBarrier => {
                self.b.asm(
                    InlineAsm {
                        clobbers: vec!["memory".into()].into(),
                        effects: Effects::ANY,
                        ..InlineAsm::default()
                    },
                    &[],
                    &[],
                );
            }
            Intrinsic::Prefetch { for_write, locality } => {
                self.b.prefetch(values[0], for_write, locality.into());
            }
            Intrinsic::VaStart => drop(self.b.va_start(values[0])),
            Intrinsic::Unreachable | Intrinsic::Trap => {
                if intrinsic == Intrinsic::Trap {
                    self.b.trap()
                } else {
                    self.b.unreachable()
                };
                self.start_dead_block();
            }
        }
        Value::NONE
    }

    fn memory_operation(&mut self, opcode: Opcode, operands: &[ExprId], values: &[Value]) -> Value {
        let (destination, size) = (values[0], values[2]);
        if opcode == Opcode::MEMSET {
            let byte = self.b.resize(ir::Type::I8, values[1], false);
            self.b.memset(
                destination,
                byte,
                size,
                Access::aligned(self.known_alignment(operands[0])),
            );
            return destination;
        }
        let access = Access::aligned(
            self.known_alignment(operands[0]).min(self.known_alignment(operands[1])),
        );
        if opcode == Opcode::MEMCPY {
            self.b.memcpy(destination, values[1], size, access)
        } else {
            self.b.memmove(destination, values[1], size, access)
        };
        destination
    }

    /// A pointer's type proves nothing here, since `memcpy` is how programs reach misaligned data.
    fn known_alignment(&self, pointer: ExprId) -> u32 {
        match self.unit.exprs[pointer].kind {
            ExprKind::Convert(inner) if self.types.is_pointer(self.ty(inner)) => {
                self.known_alignment(inner)
            }
            ExprKind::AddressOf(place) => match self.unit.exprs[place].kind {
                ExprKind::Local(_) => self.types.align(self.ty(place)),
                ExprKind::Global(id) => self.module.global_alignment(&self.unit.globals[id]),
                _ => 1,
            },
            _ => 1,
        }
    }

    fn checked_arithmetic(
        &mut self,
        opcode: Opcode,
        operands: &[ExprId],
        values: &[Value],
    ) -> Value {
        let result = self.types.pointee(self.ty(operands[2])).expect("checked to be a pointer");
        let (wide, narrow) = (self.b.ty(values[0]), self.types.ir(result));
        let checked = self.b.inst(opcode.into(), &values[..2], &[wide, ir::Type::I1]);
        let results: SmallVec<[Value; 2]> = self.b.results(checked).collect();
        let (exact, mut overflowed) = (results[0], results[1]);
        let wrapped = self.b.resize(narrow, exact, false);
        if narrow != wide {
            let restored = self.b.resize(wide, wrapped, self.types.is_signed(result));
            let changed = self.b.icmp(IntCC::Ne, restored, exact);
            overflowed = self.b.or(overflowed, changed);
        }
        self.store(self.object(values[2], result), wrapped);
        self.b.zext(self.types.ir(Type::BOOL), overflowed)
    }

    fn vector_operation(
        &mut self,
        template: Template,
        mut values: SmallVec<[Value; 4]>,
        ty: Type,
    ) -> Value {
        let vector = values.iter().map(|&value| self.b.ty(value)).find(|ty| ty.is_vector());
        for (value, vector) in values.iter_mut().zip(vector.into_iter().cycle()) {
            if self.b.ty(*value) == ir::Type::I64 {
                *value = self.b.mask_from_bits(vector.condition(), *value);
            } else if template.opcode == Opcode::MASK_BITS {
                let numbers = self.b.reinterpret(vector.as_int(), *value);
                *value = self.b.icmp_imm(IntCC::Slt, numbers, 0);
            }
        }
        if self.types.is_void(ty) {
            self.b.inst(template, &values, &[]);
            return Value::NONE;
        }
        self.b.value(template, &values, self.types.ir(ty))
    }

    fn variable_shuffle(&mut self, ty: Type, first: Value, second: Value, pattern: Value) -> Value {
        let lanes = self.types.ir(ty).lanes();
        if let Some(indices) = self.b.const_lanes(pattern) {
            let indices: Vec<_> =
                indices.into_iter().map(|index| (index % (2 * u64::from(lanes))) as i32).collect();
            return self.b.shuffle(first, second, &indices);
        }
        let mut result = first;
        for lane in 0..lanes {
            let lane = self.b.int(ir::Type::I32, lane.into());
            let index = self.b.extract_lane(pattern, lane);
            let index = self.b.resize(ir::Type::I32, index, false);
            let (within, half) = (
                self.b.binary_imm(Opcode::AND, index, i64::from(lanes) - 1),
                self.b.binary_imm(Opcode::AND, index, lanes.into()),
            );
            let (low, high) =
                (self.b.extract_lane(first, within), self.b.extract_lane(second, within));
            let is_low = self.b.icmp_imm(IntCC::Eq, half, 0);
            let chosen = self.b.select(is_low, low, high);
            result = self.b.insert_lane(result, lane, chosen);
        }
        result
    }
}
