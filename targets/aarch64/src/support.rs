//! Which operations instruction selection takes, and what each costs in quarter cycles.

use passel_sdk::codegen::support::Support::{self, Expanded, Selected};
use passel_sdk::ir::{Opcode as O, Type};

use crate::features::{MOPS, Machine, STREAMING, SVE, SVE2};

pub fn support(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let core = machine.core();
    let has_lanes = |ty: Type| ty.lane_bits() <= 64 && ty.lane() != Type::F16;
    let is_whole = matches!(opcode, O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::BITCAST)
        && !ty.is_scalable();
    // The tables below are for four integer pipes, and count vector instructions.
    let (found, pipes) = match () {
        () if !ty.is_vector() && !second.is_vector() => {
            (scalar(machine, opcode, ty, second), core.integer_pipes)
        }
        () if ty.bits().max(second.bits()) > 128
            || !(is_whole || has_lanes(ty) && has_lanes(second)) =>
        {
            return Support::None;
        }
        () if ty.is_scalable() || second.is_scalable() => {
            (scalable(machine, opcode, ty, second).when(machine.has(SVE)), core.vector_pipes)
        }
        () => (fixed(opcode, ty, second).when(!machine.has(STREAMING)), core.vector_pipes),
    };
    found.map(|cost| cost * 4 / pipes)
}

fn scalar(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let is_full = ty.bits() >= 32;
    let is_hardware = |ty: Type| matches!(ty, Type::F32 | Type::F64);
    match opcode {
        _ if ty == Type::I128 => scalar(machine, opcode, Type::I64, Type::I64).expanded(3, 0),
        O::COPYSIGN | O::POPCOUNT if machine.has(STREAMING) => Expanded(12),
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::BITCAST => Selected(2),
        O::SELECT | O::FNEG | O::FABS | O::COPYSIGN => Selected(2),
        O::FADD | O::FSUB | O::FMUL | O::FMA | O::FCMP | O::FMIN | O::FMAX => {
            Selected(2).when(is_hardware(ty))
        }
        O::FLOOR | O::CEIL | O::FTRUNC | O::RINT => Selected(4).when(is_hardware(ty)),
        O::FDIV | O::SQRT => Selected(4 * ty.bytes()).when(is_hardware(ty)),
        O::FPEXT | O::FPTRUNC => Selected(4).when(ty != Type::F128 && second != Type::F128),
        O::SITOFP | O::UITOFP => Selected(4).when(is_hardware(ty) && second.bits() <= 64),
        O::FPTOSI | O::FPTOUI => Selected(4).or(is_full, Expanded(4)).when(is_hardware(second)),
        O::AND | O::OR | O::XOR | O::ZEXT | O::SEXT | O::PTRADD => Selected(1),
        O::TRUNC | O::PTRTOINT | O::INTTOPTR => Selected(0),
        _ if ty == Type::I1 && (opcode.is_lanewise() || opcode.is_overflow_check()) => Expanded(3),
        O::ADD | O::SUB | O::ICMP | O::SHL | O::LSHR | O::ASHR => Selected(1),
        O::MUL | O::ABS => Selected(2),
        O::ROTL | O::ROTR | O::CLZ | O::CTZ | O::BITREVERSE | O::SMULH | O::UMULH => {
            Selected(2).or(is_full, Expanded(4))
        }
        O::SADD_OVERFLOW | O::UADD_OVERFLOW | O::SSUB_OVERFLOW | O::USUB_OVERFLOW => {
            Selected(2).or(is_full, Expanded(4))
        }
        O::SMUL_OVERFLOW | O::UMUL_OVERFLOW => Expanded(8),
        O::SDIV | O::UDIV | O::SREM | O::UREM => {
            Selected(if ty.bits() > 32 { 48 } else { 32 }).or(is_full, Expanded(34))
        }
        O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::INDEX_UPDATE => Expanded(2),
        O::USUB_SAT => Selected(2).or(is_full, Expanded(5)),
        O::SADD_SAT | O::UADD_SAT | O::SSUB_SAT | O::UAVG => Expanded(5),
        O::POPCOUNT => Selected(8).or(is_full, Expanded(9)),
        O::BSWAP => Selected(1).or(ty != Type::I8, Expanded(0)),
        O::ATOMIC_RMW | O::CMPXCHG => Selected(64).when(!ty.is_float()),
        O::MEMCPY | O::MEMMOVE | O::MEMSET => Selected(32).when(machine.has(MOPS)),
        O::VSCALE => Selected(2).when(machine.has(SVE)),
        _ => Support::of_control(opcode),
    }
}

/// Advanced SIMD.
fn fixed(opcode: O, ty: Type, second: Type) -> Support {
    let (bits, lanes) = (ty.lane_bits(), ty.lanes());
    let steps = bits.ilog2().abs_diff(second.lane_bits().ilog2());
    match opcode {
        O::BITCAST | O::PTRTOINT | O::INTTOPTR => {
            Selected(0).or(ty.lane() != Type::I1 && second.lane() != Type::I1, Expanded(4))
        }
        O::AND | O::OR | O::XOR | O::CONCAT | O::EXTRACT_PART => Selected(1),
        O::MASK_ANY | O::MASK_ALL => Selected(3),
        O::MASK_BITS => Selected(5),
        O::MASK_COUNT
        | O::MASK_FIRST
        | O::INDEX_UPDATE
        | O::MASK_PREFIX
        | O::MASK_FROM_BITS
        | O::MASK_BEFORE => Expanded(6),
        _ if ty.lane() == Type::I1 || second.lane() == Type::I1 => Expanded(1),
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::SPLAT | O::EXTRACT_LANE | O::INSERT_LANE => {
            Selected(1)
        }
        O::ADD
        | O::SUB
        | O::PTRADD
        | O::ICMP
        | O::FCMP
        | O::SELECT
        | O::ABS
        | O::TABLE_LOOKUP
        | O::SHUFFLE => Selected(1),
        O::SADD_SAT | O::UADD_SAT | O::SSUB_SAT | O::USUB_SAT | O::SHL | O::LSHR | O::ASHR => {
            Selected(1)
        }
        O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::UAVG | O::CLZ => {
            Selected(1).or(bits < 64, Expanded(if opcode == O::CLZ { 20 } else { 3 }))
        }
        O::MUL => Selected(2).when(bits < 64),
        O::SMULH | O::UMULH => Selected(4).when(bits < 64),
        O::POPCOUNT => Selected(bits.ilog2() - 2),
        O::ROTL | O::ROTR | O::CTZ => Expanded(4),
        O::BSWAP | O::REVERSE | O::IOTA => Expanded(1),
        O::BITREVERSE => Selected(1).or(bits == 8, Expanded(12)),
        O::FDIV | O::SQRT => Selected(bits / 2),
        _ if opcode.is_float_binary() || opcode.is_float_unary() || opcode == O::FMA => Selected(1),
        O::ZEXT | O::SEXT | O::TRUNC | O::MASK_CAST | O::FPEXT | O::FPTRUNC => Selected(steps),
        // Going through `f64` would round twice.
        O::SITOFP | O::UITOFP => Selected(1 + steps).when(second.lane_bits() <= bits),
        O::FPTOSI | O::FPTOUI => Selected(1 + steps),
        O::REDUCE => Selected(4)
            .or(ty.is_int() && lanes >= 4 && ty.bytes() >= 8, Expanded(2 + 2 * lanes.ilog2())),
        O::COMPRESS | O::EXPAND => Selected(7).or(lanes <= 8, Expanded(18)),
        O::DOT_PAIRS => Selected(3).or(ty.bits() == 128 && steps == 1, Expanded(8)),
        O::SUM_ABS_DIFF => Selected(1 + steps).or(ty.bits() == 128, Expanded(8)),
        _ => Support::None,
    }
}

/// SVE. A lane narrower than its share of the register sits at the bottom of that share.
fn scalable(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let (bits, lanes) = (ty.lane_bits(), ty.lanes());
    if !matches!(lanes, 2 | 4 | 8 | 16) {
        return Support::None;
    }
    match opcode {
        O::AND | O::OR | O::XOR | O::MASK_ANY | O::MASK_PREFIX | O::MASK_BEFORE | O::MASK_COUNT => {
            Selected(1)
        }
        O::MASK_ALL | O::MASK_FIRST => Selected(2),
        O::INDEX_UPDATE => Expanded(2),
        O::SEXT | O::ZEXT if second.is_mask() => Selected(1),
        O::LOAD | O::STORE if ty.is_mask() && lanes == 16 => Selected(2),
        _ if ty.is_mask() => Expanded(3).when(!matches!(
            opcode,
            O::MASK_BITS | O::MASK_FROM_BITS | O::CONCAT | O::EXTRACT_PART
        )),
        O::BITCAST => Selected(0).when(bits == second.lane_bits() || ty.bits() == 128),
        O::TRUNC | O::PTRTOINT | O::INTTOPTR => Selected(0),
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::MASKED_LOAD | O::MASKED_STORE => Selected(1),
        O::FIRST_FAULTING_LOAD => Selected(3),
        O::GATHER | O::SCATTER => Selected(2 * lanes).when(lanes <= 4),
        O::COMPRESS => Selected(1).when(lanes <= 4),
        O::COMPRESS_STORE => Selected(4).when(lanes <= 4),
        O::EXPAND | O::EXPAND_LOAD => Selected(6).when(lanes <= 4 && machine.has(SVE2)),
        O::SDIV | O::UDIV | O::SREM | O::UREM => Selected(bits / 2).when(bits >= 32),
        O::FDIV | O::SQRT => Selected(bits / 2),
        O::ROTL | O::ROTR | O::UAVG | O::CTZ => Expanded(4),
        O::MUL | O::SMULH | O::UMULH | O::COPYSIGN => Selected(2),
        O::SPLAT | O::IOTA | O::REVERSE => Selected(1),
        O::EXTRACT_LANE | O::INSERT_LANE | O::REDUCE => Selected(4),
        O::DOT_PAIRS | O::SUM_ABS_DIFF => {
            Selected(2).when(ty.bits() == 128 && bits == 4 * second.lane_bits())
        }
        _ => Selected(1).when(opcode.is_lanewise()),
    }
}
