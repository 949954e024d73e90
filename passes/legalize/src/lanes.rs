//! On a target without fixed vectors, each lane of one becomes a scalar of its own.
//!
//! ```text
//! before                         after
//! v: <2 x i32> = load p          v0 = load p;  v1 = load p + 4
//! w: <2 x i32> = add v, 7        w0 = add v0, 7;  w1 = add v1, 7
//! ```
//!
//! The target's `lower-abi` has already passed them in scalars or in memory.

use passel_sdk::ir::{
    Access, Block, Builder, Function, Inst, IntCC, Opcode, Template, Type, Value, ValueDef, View,
};
use passel_sdk::table::Handle;
use passel_sdk::target::Target;
use rustc_hash::FxHashMap;

use crate::legalizer::{Legalizer, involves, scratch};
use crate::scalarize::element_address;
use crate::split::at_some_element;

fn is_fixed(ty: Type) -> bool {
    ty.is_vector() && !ty.is_scalable()
}

/// Gives the instruction that it cannot take apart, if there is one.
pub fn take_apart(legalizer: &mut Legalizer, func: &mut Function) -> Result<(), Inst> {
    let has_vectors = [8, 16].into_iter().any(|bytes| {
        legalizer.target.cost(Opcode::LOAD, Type::I8.by(bytes), Type::I8.by(bytes)).is_some()
    });
    if has_vectors || !func.value_table(()).keys().any(|value| is_fixed(func.ty(value))) {
        return Ok(());
    }
    let (order, mut lanes) = (func.reverse_postorder(), Lanes::default());
    let is_vector_param = |func: &Function, param: Value| is_fixed(func.ty(param));
    let mut params: Vec<(Block, Value)> = Vec::new();
    for &block in &order[1..] {
        params.extend(
            func.params(block)
                .iter()
                .filter(|&&param| is_vector_param(func, param))
                .map(|&param| (block, param)),
        );
    }
    for &(block, param) in &params {
        let ty = func.ty(param);
        lanes.0.insert(param, (0..ty.lanes()).map(|_| func.add_param(block, ty.lane())).collect());
    }
    let mut pending: Vec<Inst> =
        order.iter().rev().flat_map(|&block| func.insts_backward(block)).collect();
    let mut replaced = Vec::new();
    while let Some(inst) = pending.pop() {
        if !involves(func, inst, is_fixed) {
            continue;
        }
        let (first_new, b) = (func.next_new_inst().index(), &mut func.before(inst));
        if let Some(values) = lanes.compute(b, inst) {
            match b.results(inst).next() {
                Some(result) if is_fixed(b.ty(result)) => _ = lanes.0.insert(result, values),
                Some(result) => b.replace_uses(result, values[0]),
                None => {}
            }
            replaced.push(inst);
        } else {
            let outcome =
                legalizer.expand_vector(b, inst).or_else(|| legalizer.expand_fitting(b, inst));
            legalizer.replace(func, inst, outcome.ok_or(inst)?);
            pending.extend((first_new..func.next_new_inst().index()).rev().map(Inst::new));
        }
    }
    for &(_, param) in &params {
        for (edge, argument) in func.incoming_values(param).collect::<Vec<_>>() {
            lanes.of(func, argument).into_iter().for_each(|lane| func.push_argument(edge, lane));
        }
    }
    params.dedup_by_key(|&mut (block, _)| block);
    params.into_iter().for_each(|(block, _)| {
        func.retain_params(block, |func, param| !is_vector_param(func, param))
    });
    replaced.into_iter().rev().for_each(|inst| func.remove_inst(inst));
    Ok(())
}

#[derive(Default)]
struct Lanes(FxHashMap<Value, Vec<Value>>);

impl Lanes {
    /// A scalar is its own one lane.
    fn of(&self, func: &mut Function, value: Value) -> Vec<Value> {
        let ty = func.ty(value);
        let count = ty.lanes() as usize;
        match (func.def(value), func.const_bits(value)) {
            _ if !ty.is_vector() => vec![value],
            (ValueDef::Undef, _) => vec![func.undef(ty.lane()); count],
            (_, Some(bits)) => vec![func.constant(ty.lane(), bits); count],
            _ => match func.const_lanes(value) {
                Some(all) => {
                    all.into_iter().map(|bits| func.constant(ty.lane(), bits.into())).collect()
                }
                None => self.0[&value].clone(),
            },
        }
    }

    /// The lanes of the result, if `inst` is not better put in terms of other vector operations.
    fn compute(&self, b: &mut Builder, inst: Inst) -> Option<Vec<Value>> {
        let (template, ty) =
            (b.template(inst), b.results(inst).next().map_or(Type::VOID, |result| b.ty(result)));
        if matches!(template.opcode, Opcode::CALL | Opcode::RETURN | Opcode::ASM | Opcode::CUSTOM) {
            return None;
        }
        let operands: Vec<Vec<Value>> =
            b.operands(inst).to_vec().into_iter().map(|operand| self.of(b, operand)).collect();
        let (count, first) = (ty.lanes() as usize, operands.first().map_or(&[][..], Vec::as_slice));
        let fold =
            |b: &mut Builder, opcode, lanes: &[Value]| {
                vec![lanes[1..].iter().fold(lanes[0], |all, &lane| {
                    b.flagged(template.flags).binary(opcode, all, lane)
                })]
            };
        let chosen = |b: &mut Builder, index: Value| {
            first.iter().zip(0..).fold(first[0], |found, (&lane, position)| {
                let is_here = b.icmp_imm(IntCC::Eq, index, position);
                b.select(is_here, lane, found)
            })
        };
        Some(match b.view(inst) {
            View::Bitcast(_) | View::MaskBits(_) | View::MaskFromBits(_) => regroup(b, first, ty),
            View::Splat(splat) => vec![splat.operand; count],
            View::Concat(_) => operands.concat(),
            View::ExtractPart(part) => first[part.number as usize * count..][..count].to_vec(),
            View::Shuffle(shuffle) => {
                let both = operands[..2].concat();
                b.shuffle_indices(shuffle.pattern)
                    .into_iter()
                    .map(|index| both[index.unwrap_or(0) as usize])
                    .collect()
            }
            View::ExtractLane(extract) => match b.const_bits(extract.lane) {
                Some(lane) => vec![first[lane as usize % first.len()]],
                None => vec![chosen(b, extract.lane)],
            },
            View::InsertLane(insert) => (0..)
                .zip(first)
                .map(|(position, &lane)| match b.const_bits(insert.lane) {
                    Some(index) => {
                        if index == position as u128 {
                            insert.value
                        } else {
                            lane
                        }
                    }
                    None => {
                        let is_here = b.icmp_imm(IntCC::Eq, insert.lane, position);
                        b.select(is_here, insert.value, lane)
                    }
                })
                .collect(),
            View::TableLookup(_) => operands[1]
                .iter()
                .map(|&index| {
                    let (found, is_listed, zero) =
                        (chosen(b, index), b.icmp_imm(IntCC::Sge, index, 0), b.zero(Type::I8));
                    b.select(is_listed, found, zero)
                })
                .collect(),
            View::Reduce(reduce) => fold(b, reduce.op, first),
            View::MaskAny(_) => fold(b, Opcode::OR, first),
            View::MaskAll(_) => fold(b, Opcode::AND, first),
            View::MaskPrefix(prefix) => {
                let limit =
                    b.resize(Type::int(b.ty(prefix.operand).bits().max(32)), prefix.operand, false);
                (0..count as i64).map(|position| b.icmp_imm(IntCC::Ugt, limit, position)).collect()
            }
            View::MaskCount(_) | View::MaskFirst(_) => {
                let mut counted = first.to_vec();
                if template.opcode == Opcode::MASK_FIRST {
                    let mut is_clear = b.bool(true);
                    for lane in &mut counted {
                        let is_inactive = b.not(*lane);
                        is_clear = b.and(is_clear, is_inactive);
                        *lane = is_clear;
                    }
                }
                let ones: Vec<Value> =
                    counted.into_iter().map(|lane| b.resize(ty, lane, false)).collect();
                vec![ones[1..].iter().fold(ones[0], |sum, &one| b.add(sum, one))]
            }
            View::Compress(_) | View::Expand(_) => {
                let (buffer, access) =
                    (scratch(b, ty.bytes()), Access::aligned(ty.lane().bytes().min(4)));
                let (whole, packed) =
                    (addresses(b, buffer, ty, None), addresses(b, buffer, ty, Some(&operands[1])));
                let (written, read) = if template.opcode == Opcode::COMPRESS {
                    (packed, whole)
                } else {
                    (whole, packed)
                };
                written
                    .into_iter()
                    .zip(first)
                    .for_each(|(place, &lane)| _ = b.store(place, lane, access));
                read.into_iter().map(|place| b.load(ty.lane(), place, access)).collect()
            }
            View::FirstFaultingLoad(_) => return None,
            _ if template.opcode.has_access() => access(b, inst, &operands),
            _ if template.opcode.is_lanewise() => (0..count)
                .map(|lane| {
                    let scalars: Vec<Value> =
                        operands.iter().map(|lanes| lanes[lane % lanes.len()]).collect();
                    b.value(template, &scalars, ty.lane())
                })
                .collect(),
            _ => return None,
        })
    }
}

/// The bits of `lanes`, followed by zeros, as the lanes of a `ty`.
fn regroup(b: &mut Builder, lanes: &[Value], ty: Type) -> Vec<Value> {
    if b.ty(lanes[0]) == ty.lane() && lanes.len() == ty.lanes() as usize {
        return lanes.to_vec();
    }
    let (from, to) = (b.ty(lanes[0]).as_int(), ty.lane().as_int());
    let bits: Vec<Value> = lanes.iter().map(|&lane| b.reinterpret(from, lane)).collect();
    let shifted = |b: &mut Builder, opcode, value, count: u32| {
        if count == 0 { value } else { b.binary_imm(opcode, value, count.into()) }
    };
    let lane = |start: u32| {
        let sources = bits
            .iter()
            .skip((start / from.bits()) as usize)
            .take(to.bits().div_ceil(from.bits()) as usize);
        let mut whole = None;
        for (&source, position) in sources.zip((0..).step_by(from.bits() as usize)) {
            let lowered = shifted(b, Opcode::LSHR, source, start % from.bits());
            let resized = b.resize(to, lowered, false);
            let placed = shifted(b, Opcode::SHL, resized, position);
            whole = Some(whole.map_or(placed, |whole| b.or(whole, placed)));
        }
        let whole = whole.unwrap_or_else(|| b.zero(to));
        b.reinterpret(ty.lane(), whole)
    };
    (0..ty.bits()).step_by(to.bits() as usize).map(lane).collect()
}

/// Where each lane of a `ty` at `start` is. With a mask, only active lanes take up room.
fn addresses(b: &mut Builder, start: Value, ty: Type, packed_by: Option<&[Value]>) -> Vec<Value> {
    let (size, mut next) = (ty.lane().bytes(), start);
    let address = |lane: u32| match packed_by {
        None => b.ptradd_imm(start, (lane * size).into()),
        Some(mask) => {
            let following = element_address(b, next, mask[lane as usize], size, false);
            std::mem::replace(&mut next, following)
        }
    };
    (0..ty.lanes()).map(address).collect()
}

/// A load or store of any kind, as one scalar access for each lane.
fn access(b: &mut Builder, inst: Inst, operands: &[Vec<Value>]) -> Vec<Value> {
    use Opcode as O;
    let (template, start) = (b.template(inst), operands[0][0]);
    let (ty, is_load) = (Target::query_types(b, inst).0, b.results(inst).len() > 0);
    // A mask in memory has a bit for each lane.
    let held = if ty.is_mask() { Type::I8.by(ty.bytes()) } else { ty };
    let (opcode, places, rest) = match template.opcode {
        O::GATHER | O::SCATTER => {
            let places = operands[1]
                .iter()
                .map(|&index| element_address(b, start, index, template.immediate, true));
            (
                if is_load { O::MASKED_LOAD } else { O::MASKED_STORE },
                places.collect(),
                operands[2..].to_vec(),
            )
        }
        O::EXPAND_LOAD => {
            (O::MASKED_LOAD, addresses(b, start, ty, Some(&operands[1])), operands[1..].to_vec())
        }
        O::COMPRESS_STORE => {
            (O::MASKED_STORE, addresses(b, start, ty, Some(&operands[2])), operands[1..].to_vec())
        }
        O::STORE => {
            (O::STORE, addresses(b, start, held, None), vec![regroup(b, &operands[1], held)])
        }
        opcode => (opcode, addresses(b, start, held, None), operands[1..].to_vec()),
    };
    let each = Template {
        opcode,
        immediate: 0,
        access: at_some_element(template.access, held),
        ..template
    };
    let mut loaded = Vec::new();
    for (lane, place) in places.into_iter().enumerate() {
        let scalars: Vec<Value> =
            [place].into_iter().chain(rest.iter().map(|lanes| lanes[lane])).collect();
        let new = b.inst(each, &scalars, is_load.then_some(held.lane()).as_slice());
        loaded.extend(b.results(new));
    }
    if is_load { regroup(b, &loaded, ty) } else { loaded }
}
