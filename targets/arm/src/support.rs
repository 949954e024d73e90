//! Which operations instruction selection takes, and what each costs in quarter cycles, on a core
//! that starts two integer instructions or one vector instruction in a cycle.

use passel_sdk::codegen::support::Support::{self, Expanded, Selected, Slow};
use passel_sdk::ir::{Opcode as O, Type};

use crate::features::{DIVIDE, FMA, Machine, NEON};

pub fn support(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let has_lanes = |ty: Type| ty.lane_bits() <= 64 && ty.lane() != Type::F16;
    let is_whole = matches!(opcode, O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::BITCAST);
    match () {
        () if !ty.is_vector() && !second.is_vector() => {
            scalar(machine, opcode, ty, second).map(|cost| 2 * cost)
        }
        () if !machine.has(NEON) => halves_of_double(opcode, ty, second),
        () if ty.is_scalable() || second.is_scalable() || ty.bits().max(second.bits()) > 128 => {
            Support::None
        }
        () => neon(machine, opcode, ty, second)
            .when(is_whole || has_lanes(ty) && has_lanes(second))
            .map(|cost| 3 * cost),
    }
}

/// In instructions.
fn scalar(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let is_full = ty.bits() == 32;
    let is_hardware = |ty: Type| matches!(ty, Type::F32 | Type::F64);
    let is_held = |ty: Type| is_hardware(ty) || !ty.is_float();
    match opcode {
        _ if !is_held(ty) || !is_held(second) => Support::None,
        _ if ty.is_int() && ty.bits() > 32 => {
            let times = if matches!(opcode, O::MUL | O::SHL | O::LSHR | O::ASHR) { 4 } else { 2 };
            scalar(machine, opcode, Type::I32, Type::I32).expanded(times, 0)
        }
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::BITCAST | O::SELECT | O::FNEG | O::FABS => {
            Selected(1)
        }
        O::FADD | O::FSUB | O::FMUL => Selected(2),
        O::FCMP | O::COPYSIGN | O::FPEXT | O::FPTRUNC => Selected(4),
        O::FMIN | O::FMAX => Expanded(8),
        O::FMA => Selected(2).when(machine.has(FMA)),
        O::FDIV | O::SQRT => Selected(6 * ty.bytes()),
        O::SITOFP | O::UITOFP => Selected(4).when(second.bits() <= 32),
        O::FPTOSI | O::FPTOUI => Selected(4).or(is_full, Expanded(4)),
        O::AND | O::OR | O::XOR | O::ZEXT | O::SEXT | O::PTRADD => Selected(1),
        O::TRUNC | O::PTRTOINT | O::INTTOPTR => Selected(0),
        _ if ty == Type::I1 && (opcode.is_lanewise() || opcode.is_overflow_check()) => Expanded(3),
        O::ADD | O::SUB | O::ICMP | O::SHL | O::LSHR | O::ASHR => Selected(1),
        O::MUL | O::ABS => Selected(2),
        O::ROTL | O::ROTR | O::CLZ | O::BITREVERSE | O::SADD_SAT | O::SSUB_SAT => {
            Selected(1).or(is_full, Expanded(4))
        }
        O::CTZ | O::SMULH | O::UMULH | O::USUB_SAT | O::UADD_SAT => {
            Selected(2).or(is_full, Expanded(4))
        }
        O::SADD_OVERFLOW | O::UADD_OVERFLOW | O::SSUB_OVERFLOW | O::USUB_OVERFLOW => {
            Selected(2).or(is_full, Expanded(4))
        }
        O::SMUL_OVERFLOW | O::UMUL_OVERFLOW => Expanded(6),
        O::SDIV | O::UDIV | O::SREM | O::UREM => {
            Selected(20).or(is_full, Expanded(22)).when(machine.has(DIVIDE))
        }
        O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::INDEX_UPDATE => Expanded(2),
        O::UAVG => Expanded(3),
        O::POPCOUNT => Expanded(12),
        O::BSWAP => Selected(1).or(ty != Type::I8, Expanded(0)),
        O::ATOMIC_RMW | O::CMPXCHG => Selected(48).when(!ty.is_float()),
        _ => Support::of_control(opcode),
    }
}

/// What `legalize` uses to move a `double` to and from two integer registers.
fn halves_of_double(opcode: O, ty: Type, second: Type) -> Support {
    let words = Type::I32.by(2);
    Slow.when(match opcode {
        O::BITCAST => [[words, Type::F64], [Type::F64, words]].contains(&[ty, second]),
        O::EXTRACT_LANE | O::INSERT_LANE => ty == words,
        _ => false,
    })
}

/// In instructions.
fn neon(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let (bits, lanes) = (ty.lane_bits(), ty.lanes());
    let steps = bits.ilog2().abs_diff(second.lane_bits().ilog2());
    let computes_floats = ty.lane() == Type::F32 && machine.fast_math;
    match opcode {
        O::BITCAST | O::PTRTOINT | O::INTTOPTR => {
            Selected(0).or(ty.lane() != Type::I1 && second.lane() != Type::I1, Expanded(4))
        }
        O::AND | O::OR | O::XOR | O::CONCAT | O::EXTRACT_PART => Selected(1),
        O::MASK_ANY | O::MASK_ALL => Selected(4),
        O::MASK_BITS => Selected(6),
        O::MASK_COUNT | O::MASK_FIRST | O::INDEX_UPDATE => Expanded(8),
        O::MASK_PREFIX | O::MASK_FROM_BITS | O::MASK_BEFORE => Expanded(6),
        _ if ty.lane() == Type::I1 || second.lane() == Type::I1 => Expanded(1),
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::SELECT => Selected(1),
        O::SPLAT | O::EXTRACT_LANE | O::INSERT_LANE | O::SHUFFLE | O::TABLE_LOOKUP => Selected(2),
        O::ADD | O::SUB | O::PTRADD | O::SHL | O::LSHR | O::ASHR => Selected(1),
        O::SADD_SAT | O::UADD_SAT | O::SSUB_SAT | O::USUB_SAT => Selected(1),
        O::ICMP => Selected(if bits < 64 { 1 } else { 5 }),
        O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::UAVG | O::ABS => {
            Selected(1).or(bits < 64, Expanded(6))
        }
        O::CLZ => Selected(1).or(bits < 64, Expanded(20)),
        O::MUL => Selected(2).when(bits < 64),
        O::SMULH | O::UMULH => Selected(5).when(bits < 64),
        O::POPCOUNT => Selected(bits.ilog2() - 2),
        O::ROTL | O::ROTR | O::CTZ => Expanded(4),
        O::BSWAP | O::REVERSE | O::IOTA => Expanded(2),
        O::BITREVERSE => Expanded(16),
        O::FNEG | O::FABS => Selected(1).when(bits == 32),
        O::FADD | O::FSUB | O::FMUL | O::FCMP | O::FMIN | O::FMAX => {
            Selected(1).when(computes_floats)
        }
        O::FMA => Selected(1).when(computes_floats && machine.has(FMA)),
        O::ZEXT | O::SEXT | O::TRUNC | O::MASK_CAST => Selected(steps),
        O::SITOFP | O::UITOFP => {
            Selected(1 + steps).when(computes_floats && second.lane_bits() <= 32)
        }
        O::FPTOSI | O::FPTOUI => {
            Selected(1 + steps).when(second.lane() == Type::F32 && machine.fast_math && bits <= 32)
        }
        O::REDUCE => Expanded(2 + 2 * lanes.ilog2()).when(ty.is_int() || computes_floats),
        O::COMPRESS | O::EXPAND => Selected(8).or(lanes <= 8, Expanded(20)),
        O::DOT_PAIRS => Selected(4).or(ty.bits() == 128 && steps == 1 && bits < 64, Expanded(12)),
        O::SUM_ABS_DIFF => Selected(1 + steps).or(ty.bits() == 128, Expanded(8)),
        _ => Support::None,
    }
}
