//! Builds pruned SSA for the variables: parameters on their live dominance frontiers, then one
//! walk of the dominator tree that replaces each load by the value last stored.

use super::partition::{FLOAT_PAIR, Touch, Variable};
use passel_sdk::analysis::Dominators;
use passel_sdk::ir::{Block, Builder, Function, Inst, Opcode, Type, Value, View};
use passel_sdk::table::Table;
use smallvec::SmallVec;

pub fn promote(
    func: &mut Function,
    dominators: &Dominators,
    variables: &[Variable],
    touches: &Table<Inst, Option<Touch>>,
) {
    let params = place_params(func, dominators, variables, touches);
    let mut current: Vec<Value> =
        variables.iter().map(|variable| func.undef(variable.ty)).collect();
    let mut undo: Vec<(u32, Value)> = Vec::new();
    let mut open: Vec<(Block, usize)> = Vec::new();
    for block in dominators.preorder() {
        while let Some((_, mark)) =
            open.pop_if(|(ancestor, _)| !dominators.dominates(*ancestor, block))
        {
            undo.drain(mark..)
                .rev()
                .for_each(|(variable, value)| current[variable as usize] = value);
        }
        open.push((block, undo.len()));
        let mut assign = |current: &mut [Value], variable: u32, value: Value| {
            undo.push((variable, std::mem::replace(&mut current[variable as usize], value)));
        };
        params[block].iter().for_each(|&(variable, param)| assign(&mut current, variable, param));

        let mut next = func.first_inst(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            let Some(&Some(Touch { variable, offset })) = touches.get(inst) else { continue };
            let (whole, address) = (current[variable as usize], func.operands(inst)[0]);
            if let View::Store(store) = func.view(inst) {
                assign(
                    &mut current,
                    variable,
                    insert(&mut func.before(inst), whole, offset, store.value),
                );
                func.remove_inst(inst);
            } else {
                let ty = func.ty(func.result(inst));
                let value = extract(&mut func.before(inst), whole, offset, ty);
                func.replace_inst(inst, value);
            }
            func.remove_if_dead(address);
        }
        for edge in func.outgoing(block) {
            for &(variable, _) in &params[func.target(edge)] {
                func.push_argument(edge, current[variable as usize]);
            }
        }
    }
}

type Params = Table<Block, SmallVec<[(u32, Value); 2]>>;

/// For each block, the last variable for which each fact held.
#[derive(Clone, Copy, Default)]
struct Marks {
    defines: u32,
    live_in: u32,
    merges: u32,
}

fn place_params(
    func: &mut Function,
    dominators: &Dominators,
    variables: &[Variable],
    touches: &Table<Inst, Option<Touch>>,
) -> Params {
    let mut params: Params = func.block_table(SmallVec::new());
    if func.block_count() == 1 {
        return params;
    }
    let (exposed, frontiers) =
        (exposed_reads(func, variables, touches), frontiers(func, dominators));
    let mut marks = func.block_table(Marks::default());
    let (mut pending, mut defining) = (Vec::new(), Vec::new());
    for (mark, (variable, reads)) in (1..).zip(variables.iter().zip(exposed)) {
        let stores = variable.accesses.iter().filter(|&&inst| func.opcode(inst) == Opcode::STORE);
        defining.clear();
        defining.extend(stores.map(|&store| func.block_of(store)));
        if reads.is_empty() || defining.iter().all(|&block| frontiers[block].is_empty()) {
            continue;
        }
        defining.iter().for_each(|&block| marks[block].defines = mark);
        pending.extend(reads);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut marks[block].live_in, mark) != mark {
                pending.extend(
                    func.predecessors(block).filter(|&source| marks[source].defines != mark),
                );
            }
        }
        while let Some(block) = defining.pop() {
            for &join in &frontiers[block] {
                if marks[join].live_in == mark
                    && std::mem::replace(&mut marks[join].merges, mark) != mark
                {
                    params[join].push((mark - 1, func.add_param(join, variable.ty)));
                    defining.push(join);
                }
            }
        }
    }
    params
}

/// For each variable, the blocks that need its value before they set all of it.
fn exposed_reads(
    func: &Function,
    variables: &[Variable],
    touches: &Table<Inst, Option<Touch>>,
) -> Vec<SmallVec<[Block; 4]>> {
    let mut reads = vec![SmallVec::new(); variables.len()];
    let mut last_seen = vec![Block::NONE; variables.len()];
    for inst in func.all_insts() {
        let Some(&Some(touch)) = touches.get(inst) else { continue };
        let (index, block) = (touch.variable as usize, func.block_of(inst));
        let sets_all = matches!(func.view(inst), View::Store(s) if func.ty(s.value).bits() == variables[index].ty.bits());
        if std::mem::replace(&mut last_seen[index], block) != block && !sets_all {
            reads[index].push(block);
        }
    }
    reads
}

fn frontiers(func: &Function, dominators: &Dominators) -> Table<Block, SmallVec<[Block; 2]>> {
    let mut frontiers: Table<Block, SmallVec<[Block; 2]>> = func.block_table(SmallVec::new());
    for join in func.blocks().filter(|&block| func.incoming_count(block) > 1) {
        for source in func.predecessors(join) {
            for block in dominators.ancestors(source) {
                if Some(block) == dominators.parent(join) || frontiers[block].last() == Some(&join)
                {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}

/// `whole` as a vector of `part`s, and the lane at `offset`, if `whole` is too wide to shift or holds floats.
fn as_lanes(
    b: &mut Builder,
    whole: Value,
    offset: u32,
    part: Type,
) -> Option<(Value, Value, Type)> {
    let is_float = (b.ty(whole), part, offset % 4) == (FLOAT_PAIR, Type::F32, 0);
    let ty = Some(b.ty(whole)).filter(|ty| ty.is_vector() && (ty.bits() > 64 || is_float))?;
    let lane =
        if part.is_vector() || part.is_pointer() { Type::try_int(part.bits())? } else { part };
    let vector = b.reinterpret(lane.by(ty.bits() / part.bits()), whole);
    Some((vector, b.int(Type::I32, (offset / part.bytes()).into()), lane))
}

fn extract(b: &mut Builder, whole: Value, offset: u32, ty: Type) -> Value {
    let from = b.ty(whole);
    let part = if from.bits() == ty.bits() {
        whole
    } else if !ty.is_vector() && ty.bits() == 128 {
        // No target has lanes this wide.
        extract(b, whole, offset, Type::I64.by(2))
    } else if ty.is_vector() && ty.bits() > 64 {
        let vector = b.reinterpret(ty.by(from.bits() / ty.lane_bits()), whole);
        b.extract_part(ty, vector, offset / ty.bytes())
    } else if let Some((vector, lane, _)) = as_lanes(b, whole, offset, ty) {
        b.extract_lane(vector, lane)
    } else {
        let bits = b.reinterpret(Type::int(from.bits()), whole);
        let shifted = b.binary_imm(Opcode::LSHR, bits, (offset * 8).into());
        b.trunc(Type::int(ty.bits()), shifted)
    };
    b.reinterpret(ty, part)
}

fn insert(b: &mut Builder, whole: Value, offset: u32, part: Value) -> Value {
    let (ty, part_ty) = (b.ty(whole), b.ty(part));
    let result = if ty.bits() == part_ty.bits() {
        part
    } else if !part_ty.is_vector() && part_ty.bits() == 128 {
        let halves = b.reinterpret(Type::I64.by(2), part);
        insert(b, whole, offset, halves)
    } else if part_ty.is_vector() && part_ty.bits() > 64 {
        let (lanes, first) = (ty.bits() / part_ty.lane_bits(), offset * 8 / part_ty.lane_bits());
        let vector = b.reinterpret(part_ty.by(lanes), whole);
        let inside = |lane: u32| lane.checked_sub(first).filter(|&index| index < part_ty.lanes());
        let spread: Vec<i32> =
            (0..lanes).map(|lane| inside(lane).map_or(-1, |index| index as i32)).collect();
        let blend: Vec<i32> =
            (0..lanes).map(|lane| inside(lane).map_or(lane, |_| lane + lanes) as i32).collect();
        let widened = b.shuffle(part, part, &spread);
        b.shuffle(vector, widened, &blend)
    } else if let Some((vector, lane, lane_ty)) = as_lanes(b, whole, offset, part_ty) {
        let part = b.reinterpret(lane_ty, part);
        b.insert_lane(vector, lane, part)
    } else {
        let int = Type::int(ty.bits());
        let (old, new) =
            (b.reinterpret(int, whole), b.reinterpret(Type::int(part_ty.bits()), part));
        let keep = b.constant(int, !(((1 << part_ty.bits()) - 1) << (offset * 8)));
        let (kept, wide) = (b.and(old, keep), b.zext(int, new));
        let shifted = b.binary_imm(Opcode::SHL, wide, (offset * 8).into());
        b.or(kept, shifted)
    };
    b.reinterpret(ty, result)
}
