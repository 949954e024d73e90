//! The types that each opcode takes and gives.

use super::require;
use crate::ir::{Access, Function, Inst, Opcode, Type, Value, View};
use smallvec::SmallVec;

pub(super) fn check(func: &Function, inst: Inst) -> Result<(), &'static str> {
    let opcode = func.opcode(inst);
    let inputs: SmallVec<[Type; 4]> = func.operands(inst).iter().map(|&v| func.ty(v)).collect();
    let outputs: SmallVec<[Type; 2]> = func.results(inst).map(|value| func.ty(value)).collect();
    require(
        opcode.has_access() || func.access(inst) == Access::default(),
        "it does not access memory",
    )?;
    let right = match func.view(inst) {
        View::Call(call) => {
            let signature = func.call_signature(call.signature);
            inputs[0] == func.pointer_type()
                && signature.params.iter().map(|param| &param.ty).eq(&inputs[1..])
                && signature.results.iter().map(|result| &result.ty).eq(&outputs)
        }
        View::VaArg(va_arg) => match func.call_signature(va_arg.signature).params.as_slice() {
            [param] if param.aggregate.is_some() => {
                *inputs == [func.pointer_type(); 2] && outputs.is_empty()
            }
            [param] => *inputs == [func.pointer_type()] && *outputs == [param.ty],
            _ => false,
        },
        View::Return(_) => {
            outputs.is_empty() && func.signature.results.iter().map(|r| &r.ty).eq(&inputs)
        }
        View::Shuffle(shuffle) => {
            let same_lane = |&result: &Type| result == inputs[0].by(inputs[2].lanes());
            inputs[0] == inputs[1]
                && is_pattern(func, shuffle.pattern, inputs[0])
                && outputs.len() == 1
                && outputs.iter().all(same_lane)
        }
        View::Reduce(reduce) => {
            let floats =
                matches!(reduce.op, Opcode::FADD | Opcode::FMUL | Opcode::FMIN | Opcode::FMAX);
            let folds = if inputs[0].is_float() { floats } else { reduce.op.is_associative() };
            folds && inputs[0].is_vector() && *outputs == [inputs[0].lane()]
        }
        View::ExtractPart(part) => match *outputs {
            [ty] => {
                let end = (u64::from(part.number) + 1) * u64::from(ty.lanes());
                ty.is_vector()
                    && ty == inputs[0].with_lanes(ty.lanes())
                    && end <= inputs[0].lanes().into()
            }
            _ => false,
        },
        View::Asm(_) | View::Custom(_) | View::Other => true,
        _ if opcode.is_cast() => matches!(*outputs, [to] if is_cast(opcode, inputs[0], to)),
        _ => is_regular(opcode, func.pointer_type(), &inputs, &outputs),
    };
    require(right, "its operands or results have the wrong types")
}

fn is_pattern(func: &Function, pattern: Value, source: Type) -> bool {
    let (ty, fixed) = (func.ty(pattern), source.is_vector() && !source.is_scalable());
    fixed
        && ty == Type::I32.by(ty.lanes())
        && func.const_lanes(pattern).is_some()
        && func.shuffle_indices(pattern).iter().flatten().all(|&index| index < 2 * source.lanes())
}

fn is_cast(opcode: Opcode, from: Type, to: Type) -> bool {
    let (wider, narrower) = (to.lane_bits() > from.lane_bits(), to.lane_bits() < from.lane_bits());
    let right = match opcode {
        Opcode::BITCAST => {
            let same_size = from.bits() == to.bits() && from.is_scalable() == to.is_scalable();
            return same_size && !from.is_pointer() && !to.is_pointer();
        }
        Opcode::ZEXT | Opcode::SEXT => {
            to.is_int() && if from.is_int() { wider } else { from.is_mask() }
        }
        Opcode::TRUNC => from.is_int() && to.is_int() && narrower,
        Opcode::FPEXT => from.is_float() && to.is_float() && wider,
        Opcode::FPTRUNC => from.is_float() && to.is_float() && narrower,
        Opcode::SITOFP | Opcode::UITOFP => from.is_int() && to.is_float(),
        Opcode::FPTOSI | Opcode::FPTOUI => from.is_float() && to.is_int(),
        Opcode::PTRTOINT => from.is_pointer() && to == from.as_int(),
        Opcode::INTTOPTR => to.is_pointer() && from == to.as_int(),
        _ => from.is_mask() && to.is_mask(),
    };
    right && from.same_shape(to)
}

fn is_regular(opcode: Opcode, pointer: Type, inputs: &[Type], outputs: &[Type]) -> bool {
    use Opcode as O;
    let offset = pointer.as_int();
    let scalar_int = |ty: Type| ty.is_int() && !ty.is_vector();
    let governs = |mask: Type, ty: Type| mask.is_mask() && mask.same_shape(ty);
    let logic = matches!(opcode, O::AND | O::OR | O::XOR);
    match (opcode, inputs, outputs) {
        (_, &[a, b], &[r]) if opcode.is_int_binary() => {
            a == r && b == r && (r.is_int() || logic && r.is_mask())
        }
        (_, &[a], &[r]) if opcode.is_int_unary() => a == r && r.is_int(),
        (_, &[a, b], &[r, Type::I1]) if opcode.is_overflow_check() => {
            a == r && b == r && scalar_int(r)
        }
        (_, &[a, b], &[r]) if opcode.is_float_binary() => a == r && b == r && r.is_float(),
        (_, &[a], &[r]) if opcode.is_float_unary() => a == r && r.is_float(),
        (O::FMA, &[a, b, c], &[r]) => [a, b, c] == [r; 3] && r.is_float(),
        (O::ICMP, &[a, b], &[r]) => a == b && (a.is_int() || a.is_pointer()) && governs(r, a),
        (O::FCMP, &[a, b], &[r]) => a == b && a.is_float() && governs(r, a),
        (O::SELECT, &[c, a, b], &[r]) => a == r && b == r && (c == Type::I1 || governs(c, r)),
        (O::PTRADD, &[a, b], &[r]) => a == r && r.is_pointer() && b == r.as_int(),
        (O::IS_CONSTANT, [_], [Type::I1]) | (O::FENCE | O::RESTRICT_SCOPE, [], []) => true,

        (O::LOAD | O::SPECULATIVE_LOAD, &[a], [_]) | (O::STORE, &[a, _], []) => a == pointer,
        (O::MEMCPY | O::MEMMOVE, _, []) => inputs == [pointer, pointer, offset],
        (O::MEMSET, _, []) => inputs == [pointer, Type::I8, offset],
        (O::ATOMIC_RMW, _, &[r]) => inputs == [pointer, r],
        (O::CMPXCHG, _, &[r, Type::I1]) => inputs == [pointer, r, r],
        (O::PREFETCH | O::STACK_RESTORE | O::VA_START | O::INDIRECT_JUMP, &[a], []) => a == pointer,
        (O::ALLOCA, &[size], &[r]) => size == offset && r == pointer,
        (O::STACK_SAVE | O::FRAME_ADDRESS | O::RETURN_ADDRESS, [], &[r]) => r == pointer,

        (O::MASKED_LOAD | O::EXPAND_LOAD, &[a, m, f], &[r]) => {
            a == pointer && governs(m, r) && f == r
        }
        (O::MASKED_STORE | O::COMPRESS_STORE, &[a, v, m], []) => a == pointer && governs(m, v),
        (O::FIRST_FAULTING_LOAD, &[a, m], &[r, read]) => a == pointer && governs(m, r) && read == m,
        (O::GATHER, &[a, i, m, v], &[_]) | (O::SCATTER, &[a, i, v, m], []) => {
            a == pointer
                && i.is_int()
                && i.same_shape(v)
                && governs(m, v)
                && outputs.iter().all(|&r| r == v)
        }
        (O::COMPRESS | O::EXPAND, &[v, m], &[r]) => v == r && governs(m, r),
        (O::INDEX_UPDATE, &[i, m, step], &[r]) => {
            i == r && (scalar_int(r) || r == pointer) && m.is_mask() && step == r.as_int()
        }

        (O::SPLAT, &[a], &[r]) => r.is_vector() && (a == r.lane() || a == Type::I1 && r.is_mask()),
        (O::IOTA, [], &[r]) => r.is_vector() && r.is_int(),
        (O::VSCALE, [], &[r]) => scalar_int(r),
        (O::EXTRACT_LANE, &[v, lane], &[r]) => {
            v.is_vector() && scalar_int(lane) && (r == v.lane() || r == Type::I1 && v.is_mask())
        }
        (O::INSERT_LANE, &[v, lane, x], &[r]) => {
            v == r
                && v.is_vector()
                && scalar_int(lane)
                && (x == v.lane() || x == Type::I1 && v.is_mask())
        }
        (O::REVERSE, &[a], &[r]) => a == r && r.is_vector(),
        (O::CONCAT, &[a, b], &[r]) => a == b && a.is_vector() && r == a.with_lanes(2 * a.lanes()),
        (O::TABLE_LOOKUP, &[table, i], &[r]) => {
            table == Type::I8.by(16) && i == r && r.lane() == Type::I8
        }
        (O::DOT_PAIRS | O::SUM_ABS_DIFF, &[a, b], &[r]) => {
            a == b && a.is_int() && r.is_int() && a.bits() == r.bits() && r.lanes() < a.lanes()
        }

        (O::MASK_ANY | O::MASK_ALL, &[m], [Type::I1]) => m.is_mask(),
        (O::MASK_COUNT | O::MASK_FIRST, &[m], &[r]) => m.is_mask() && scalar_int(r),
        (O::MASK_PREFIX, &[n], &[m]) => m.is_mask() && scalar_int(n),
        (O::MASK_BEFORE, &[m], &[r]) => m == r && m.is_mask(),
        (O::MASK_BITS, &[m], &[n]) | (O::MASK_FROM_BITS, &[n], &[m]) => {
            m.is_mask() && !m.is_scalable() && scalar_int(n) && n.bits() >= m.lanes()
        }

        (O::JUMP | O::UNREACHABLE | O::TRAP, [], []) | (O::BRANCH | O::GUARD, [Type::I1], []) => {
            true
        }
        (O::SWITCH, &[value], []) => scalar_int(value) && value.bits() <= 64,
        _ => false,
    }
}
