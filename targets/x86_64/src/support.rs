//! Which operations instruction selection takes, and what each costs in quarter cycles.

use passel_sdk::codegen::support::Support::{self, Expanded, Selected};
use passel_sdk::ir::{Opcode, Type};

use crate::features::*;

use Opcode as O;

pub fn support(machine: Machine, opcode: Opcode, ty: Type, second: Type) -> Support {
    if !ty.is_vector() && !second.is_vector() {
        let is_moved =
            matches!(opcode, O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::SELECT | O::BITCAST);
        return if (ty.is_float() || second.is_float()) && !is_moved {
            float(machine, opcode, ty, second)
        } else {
            scalar(machine, opcode, ty)
        };
    }
    let widest = ty.bytes().max(second.bytes());
    let has_lanes = |ty: Type| ty.lane_bits() <= 64 && ty.lane() != Type::F16 && !ty.is_scalable();
    let is_whole = matches!(opcode, O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::BITCAST);
    if widest > machine.vector_bytes() || !(is_whole || has_lanes(ty) && has_lanes(second)) {
        return Support::None;
    }
    let found = match () {
        () if ty.is_mask() && ty.is_vector() || second.is_mask() && second.is_vector() => {
            mask(machine, opcode, ty, second)
        }
        () if opcode.is_cast() => vector_cast(machine, opcode, ty, second),
        () if opcode.is_float_binary() || opcode.is_float_unary() || opcode == O::FMA => {
            float(machine, opcode, ty, second)
        }
        () if opcode.is_lanewise() => vector_arithmetic(machine, opcode, ty, second),
        () => vector_movement(machine, opcode, ty, second),
    };
    found.map(|cost| if widest == 64 && machine.tuning().halves_512 { 2 * cost } else { cost })
}

fn scalar(machine: Machine, opcode: Opcode, ty: Type) -> Support {
    let is_full = ty.bits() >= 32;
    match opcode {
        _ if ty == Type::I128 => scalar(machine, opcode, Type::I64).expanded(3, 0),
        O::LOAD | O::SPECULATIVE_LOAD | O::SELECT | O::BITCAST => Selected(2),
        O::STORE => Selected(3),
        O::AND | O::OR | O::XOR | O::ZEXT | O::SEXT | O::PTRADD => Selected(1),
        O::TRUNC | O::PTRTOINT | O::INTTOPTR => Selected(0),
        _ if ty == Type::I1 && (opcode.is_lanewise() || opcode.is_overflow_check()) => Expanded(3),
        O::ADD | O::SUB | O::ICMP => Selected(1),
        O::SHL | O::LSHR | O::ASHR | O::ROTL | O::ROTR | O::ABS => Selected(2),
        O::MUL => Selected(4),
        O::SMULH | O::UMULH | O::SMUL_OVERFLOW | O::UMUL_OVERFLOW => {
            Selected(6).or(is_full, Expanded(8))
        }
        O::SADD_OVERFLOW | O::UADD_OVERFLOW | O::SSUB_OVERFLOW | O::USUB_OVERFLOW => Selected(2),
        O::SDIV | O::UDIV | O::SREM | O::UREM => {
            Selected(if ty.bits() > 32 { 48 } else { 24 }).or(is_full, Expanded(26))
        }
        O::SMIN | O::SMAX | O::UMIN | O::UMAX => Expanded(3),
        O::SADD_SAT | O::UADD_SAT | O::SSUB_SAT | O::USUB_SAT | O::UAVG => Expanded(6),
        O::POPCOUNT => Selected(2).or(is_full, Expanded(3)).or(machine.has(POPCNT), Expanded(18)),
        O::CLZ | O::CTZ => Selected(3).or(is_full, Expanded(4)),
        O::BSWAP => Selected(2).or(ty != Type::I8, Expanded(0)),
        O::BITREVERSE => Expanded(18),
        O::ATOMIC_RMW | O::CMPXCHG => Selected(64).when(!ty.is_float()),
        O::INDEX_UPDATE => Expanded(2),
        _ => Support::of_control(opcode),
    }
}

/// Scalars and vectors alike, except for the conversions, which are scalar.
fn float(machine: Machine, opcode: Opcode, ty: Type, second: Type) -> Support {
    let is_sse = |ty: Type| matches!(ty.lane(), Type::F32 | Type::F64);
    let is_hardware = |ty: Type| is_sse(ty) || ty == Type::F80;
    let is_machine_int = |ty: Type| (8..=64).contains(&ty.bits());
    let slowness = if ty == Type::F80 || second == Type::F80 { 8 } else { 1 };
    let division = ty.lane().bytes() * 3 * ty.bytes().div_ceil(32);
    match opcode {
        O::FADD | O::FSUB | O::FMUL | O::FCMP => Selected(2 * slowness).when(is_hardware(ty)),
        O::FDIV => Selected(division).when(is_hardware(ty)),
        O::SQRT => Selected(division * 3 / 2).when(is_hardware(ty)),
        O::FNEG | O::FABS => Selected(slowness),
        O::COPYSIGN => Selected(3).when(ty != Type::F80),
        O::FMA => Selected(2).when(is_sse(ty) && machine.has(FMA)),
        O::FLOOR | O::CEIL | O::FTRUNC | O::RINT => {
            Selected(4).when(is_sse(ty) && machine.has(SSE41))
        }
        O::FMIN | O::FMAX => Expanded(6).when(is_sse(ty)),
        O::FPEXT | O::FPTRUNC => {
            Selected(4 * slowness).when(is_hardware(ty) && is_hardware(second))
        }
        O::SITOFP => Selected(4 * slowness)
            .or(is_machine_int(second), Expanded(5))
            .when(is_hardware(ty) && second.bits() <= 64),
        O::FPTOSI => Selected(4 * slowness)
            .or(is_machine_int(ty), Expanded(5))
            .when(is_hardware(second) && ty.bits() <= 64),
        O::UITOFP => Expanded(if second.bits() < 64 { 5 } else { 16 })
            .when(is_hardware(ty) && second.bits() <= 64),
        O::FPTOUI => Expanded(if ty.bits() < 64 { 4 } else { 16 })
            .when(is_hardware(second) && ty.bits() <= 64),
        _ => Support::None,
    }
}

fn vector_arithmetic(machine: Machine, opcode: Opcode, ty: Type, second: Type) -> Support {
    let (bits, has_512) = (ty.lane_bits(), machine.has(AVX512));
    let of = |opcode| vector_arithmetic(machine, opcode, ty, ty);
    let can_order = bits < 64 || machine.has(SSE42);
    // Extending both operands to two vectors each, and packing the results.
    let promoted = || {
        vector_arithmetic(machine, opcode, ty.with_lane(Type::int(bits * 2)), second)
            .expanded(2, 12)
    };
    match opcode {
        O::ADD | O::SUB | O::PTRADD | O::AND | O::OR | O::XOR => Selected(1),
        O::FCMP => Selected(2),
        O::ICMP => Selected(if has_512 { 3 } else { 2 }).or(can_order, Expanded(10)),
        O::SELECT => Selected(if machine.has(SSE41) { 2 } else { 3 }),
        O::MUL => match bits {
            8 => Expanded(10),
            16 => Selected(2),
            32 => Selected(if machine.has(SSE41) { 3 } else { 10 }),
            _ => Selected(if has_512 { 6 } else { 12 }),
        },
        O::SMULH | O::UMULH => match bits {
            8 => Expanded(20),
            16 => Selected(2),
            32 => Selected(10).or(opcode == O::UMULH || machine.has(SSE41), Expanded(18)),
            _ => Support::None,
        },
        O::SHL | O::LSHR | O::ASHR if !second.is_vector() => Selected(
            if bits == 8 { 3 } else { 2 }
                + if opcode == O::ASHR && (bits == 8 || bits == 64 && !has_512) { 2 } else { 0 },
        ),
        O::SHL | O::LSHR | O::ASHR => match bits {
            32 | 64 => Selected(2).when(machine.has(AVX2)),
            16 if has_512 => Selected(2),
            _ => promoted(),
        },
        O::ROTL | O::ROTR => Selected(2).or(has_512 && bits >= 32, Expanded(6)),
        O::SMIN | O::SMAX | O::UMIN | O::UMAX => {
            let is_in_sse2 = bits == if matches!(opcode, O::SMIN | O::SMAX) { 16 } else { 8 };
            Selected(1).or(
                is_in_sse2 || has_512 || bits < 64 && machine.has(SSE41),
                of(O::ICMP).expanded(1, 3),
            )
        }
        O::SADD_SAT | O::SSUB_SAT => Selected(2).or(bits <= 16, of(O::ICMP).expanded(1, 10)),
        O::UADD_SAT | O::USUB_SAT => Selected(2).or(bits <= 16, of(O::UMIN).expanded(1, 2)),
        O::UAVG => Selected(2).or(bits <= 16, Expanded(5)),
        O::ABS => Selected(1).or(has_512 || bits < 64 && machine.has(SSSE3), Expanded(5)),
        O::POPCOUNT => Selected(2).or(
            has_512 && machine.has(if bits < 32 { BITALG } else { VPOPCNTDQ }),
            Expanded(4 * bits.ilog2()),
        ),
        O::CLZ => Selected(2).or(
            has_512 && bits >= 32 && machine.has(AVX512CD),
            of(O::POPCOUNT).expanded(1, 3 * bits.ilog2()),
        ),
        O::CTZ => of(O::POPCOUNT).expanded(1, 2),
        O::BSWAP => Expanded(if machine.has(SSSE3) { 2 } else { 8 }),
        O::BITREVERSE => Expanded(24),
        _ => Support::None,
    }
}

fn vector_cast(machine: Machine, opcode: Opcode, ty: Type, from: Type) -> Support {
    let steps = ty.lane_bits().ilog2().abs_diff(from.lane_bits().ilog2());
    let integer_bits = if ty.is_float() { from.lane_bits() } else { ty.lane_bits() };
    let has_512 = machine.has(AVX512);
    match opcode {
        O::BITCAST | O::PTRTOINT | O::INTTOPTR => Selected(0),
        O::ZEXT | O::SEXT => Selected(if machine.has(SSE41) { 2 } else { 2 * steps }),
        O::TRUNC => Selected(if has_512 { 4 } else { 3 * steps }),
        O::FPEXT | O::FPTRUNC => Selected(4),
        _ if integer_bits < 32 => Expanded(6),
        O::SITOFP | O::FPTOSI => Selected(3).when(integer_bits == 32 || has_512),
        _ => Selected(3).or(has_512, Expanded(12).when(integer_bits == 32)),
    }
}

/// Memory, and the operations that cross lanes.
fn vector_movement(machine: Machine, opcode: Opcode, ty: Type, second: Type) -> Support {
    let (bits, lanes, tuning) = (ty.lane_bits(), ty.lanes(), machine.tuning());
    let (has_512, has_maskmov) = (machine.has(AVX512), machine.has(AVX2) && bits >= 32);
    let has_compress = has_512 && (bits >= 32 || machine.has(VBMI2));
    let of = |opcode| vector_movement(machine, opcode, ty, ty);
    match opcode {
        O::LOAD | O::SPECULATIVE_LOAD => Selected(2),
        O::STORE => Selected(4),
        O::MASKED_LOAD => Selected(if has_512 { 2 } else { 4 }).when(has_512 || has_maskmov),
        O::MASKED_STORE => {
            Selected(if has_512 { 5 } else { 4 + tuning.maskmov_store_lane * lanes })
                .when(has_512 || has_maskmov)
        }
        O::COMPRESS | O::EXPAND if has_512 => {
            Selected(8).or(has_compress, Expanded(20 * lanes.div_ceil(16)))
        }
        O::COMPRESS | O::EXPAND => {
            Selected(6).or(lanes <= 8, Expanded(12 * lanes / 8)).when(machine.has(SSSE3))
        }
        O::COMPRESS_STORE if has_compress && tuning.compresses_to_memory => Selected(14),
        O::COMPRESS_STORE => match (of(O::COMPRESS), of(O::MASKED_STORE)) {
            (compress, Selected(store)) => compress.expanded(1, store + 5),
            _ => Support::None,
        },
        O::EXPAND_LOAD if has_compress => Selected(8),
        O::EXPAND_LOAD => of(O::EXPAND).expanded(1, 10).when(has_512 || has_maskmov),
        O::GATHER => {
            let cost = 8 + tuning.gather_lane * lanes;
            Selected(cost).or(second.lane_bits() >= 32, Expanded(cost + 2)).when(has_maskmov)
        }
        O::SCATTER => {
            let cost = 16 + tuning.scatter_lane * lanes;
            Selected(cost)
                .or(second.lane_bits() >= 32, Expanded(cost + 2))
                .when(has_512 && bits >= 32)
        }
        O::SPLAT => Selected(4),
        O::IOTA => Expanded(1),
        O::EXTRACT_LANE | O::INSERT_LANE => Selected(4),
        O::CONCAT | O::EXTRACT_PART => Selected(2),
        O::SHUFFLE => match bits {
            32.. => Selected(4),
            _ if !machine.has(SSSE3) => Support::Slow,
            _ => Selected(
                if ty.bytes().max(second.bytes()) <= 16
                    || machine.has(VBMI)
                    || has_512 && bits == 16
                {
                    4
                } else {
                    10
                },
            ),
        },
        O::REVERSE => Expanded(if bits >= 32 || machine.has(SSSE3) { 4 } else { 10 }),
        O::REDUCE => Expanded(4 + 4 * lanes.ilog2()),
        O::TABLE_LOOKUP => Selected(2).when(machine.has(SSSE3)),
        O::DOT_PAIRS => {
            Selected(2).or(bits == 32 && (second == ty || second.lane_bits() == 16), Expanded(16))
        }
        O::SUM_ABS_DIFF => {
            Selected(2).or(bits == 64 && (second == ty || second.lane_bits() == 8), Expanded(16))
        }
        O::INDEX_UPDATE => Expanded(4),
        _ => Support::None,
    }
}

/// Operations that give a mask, other than comparisons, or that take nothing but one.
fn mask(machine: Machine, opcode: Opcode, ty: Type, second: Type) -> Support {
    let has_512 = machine.has(AVX512);
    match opcode {
        O::AND | O::OR | O::XOR | O::MASK_CAST | O::CONCAT | O::EXTRACT_PART => Selected(2),
        O::MASK_ANY | O::MASK_ALL | O::MASK_BITS => Selected(3),
        O::MASK_COUNT => Expanded(if machine.has(POPCNT) { 4 } else { 14 }),
        O::MASK_FIRST | O::INDEX_UPDATE => Expanded(5),
        O::MASK_PREFIX | O::MASK_FROM_BITS => Selected(4).or(has_512, Expanded(8)),
        O::MASK_BEFORE => Expanded(10),
        O::SEXT => Selected(if has_512 { 2 } else { 0 })
            .or(has_512 || ty.lane_bits() == second.lane_bits(), Expanded(1)),
        O::BITCAST | O::SELECT | O::SHUFFLE => {
            Selected(3).or(ty.lane() != Type::I1 && second.lane() != Type::I1, Expanded(6))
        }
        O::ZEXT
        | O::TRUNC
        | O::SPLAT
        | O::REVERSE
        | O::EXTRACT_LANE
        | O::INSERT_LANE
        | O::REDUCE => Expanded(4),
        _ => Support::None,
    }
}
