//! Pairs loads and stores of neighbouring memory, and folds updates of their base into them.
//!
//! ```text
//! before                      after
//! ldr x1, [x0]                ldp x1, x2, [x0], 16
//! str x3, [x4]                str x3, [x4]
//! ldr x2, [x0, 8]
//! add x0, x0, 16
//! ```
//!
//! One access moves to the other, which is legal if nothing in between may touch the same memory or
//! changes a register that either needs. It runs before register allocation, when no register is in
//! the way, and again after frame layout, for the spills and saves and for write-back. All that it
//! knows of the target is the [`Pairing`] in its instruction set.
//!
//! No access moves to another block, where it might fault. `sink` leaves neighbouring loads
//! together instead, even if only one side of a branch needs one of them.

mod write_back;

use passel_sdk::ir;
use passel_sdk::mir::{
    Address, Anchor, Bank, Block, Effects, Function, Inst, Modifier, Operand, Pairing, Reg, Source,
    WHOLE_FUNCTION,
};
use passel_sdk::plugin::{Context, Pass, PassOption};

const WINDOW: PassOption<u32> =
    PassOption::count("window", 32, "How many instructions apart two accesses may be");

passel_sdk::export_plugin! {
    passes: [Pass::machine("ldp-stp", "Pair loads and stores, and fold base updates into them", run).options(&[WINDOW.spec()])],
}

fn run(cx: &mut Context, func: &mut ir::Function) {
    let Some(pairing) = func.expect_machine().set.pairing.as_ref().into_option() else { return };
    let (func, window) = (func.machine_mut(), cx.option(WINDOW) as usize);
    for block in func.order.clone() {
        pair_accesses(func, pairing, block, window);
        if func.virtual_reg_count() == 0 {
            write_back::fold_updates(func, pairing, block, window);
        }
    }
}

/// A load or store of one register that could be half of a pair.
#[derive(Clone, Copy)]
struct Single {
    inst: Inst,
    is_load: bool,
    address: Address,
    data: Operand,
}

impl Single {
    fn of(func: &Function, pairing: &Pairing, inst: &Inst) -> Option<Single> {
        let is_load = inst.opcode == pairing.loads[0];
        let &[data, address] = func.operands(inst) else { return None };
        let (address, data) =
            if is_load { (address.address()?, data) } else { (data.address()?, address) };
        let is_simple = address.index.is_none()
            && address.modifier == Modifier::NONE
            && matches!(address.anchor, Anchor::None | Anchor::Slot(_));
        let is_suitable = (is_load || inst.opcode == pairing.stores[0])
            && (pairing.widths[0]..=pairing.widths[1]).contains(&inst.width)
            && func.access(inst).is_none_or(|access| access.is_plain());
        (is_simple && is_suitable).then_some(Single { inst: *inst, is_load, address, data })
    }

    fn bank(&self, func: &Function) -> Bank {
        if self.data.is_reg() { func.bank(self.data.reg) } else { Bank::INTEGER }
    }

    fn can_pair_with(&self, other: &Single, func: &Function, pairing: &Pairing) -> bool {
        let (width, low) =
            (i64::from(self.inst.width), self.address.offset.min(other.address.offset));
        (self.inst.opcode, self.inst.width, self.bank(func))
            == (other.inst.opcode, other.inst.width, other.bank(func))
            && (self.address.base, self.address.anchor)
                == (other.address.base, other.address.anchor)
            && self.address.offset.abs_diff(other.address.offset) == width as u64
            && fits_pair(pairing, low, width)
            && (!pairing.is_strict || self.is_strict_pair_with(other, func))
            && !(self.is_load
                && (self.data.reg == other.data.reg || self.data.reg == self.address.base))
    }

    fn is_strict_pair_with(&self, other: &Single, func: &Function) -> bool {
        let (low, high) =
            if self.address.offset < other.address.offset { (self, other) } else { (other, self) };
        let is_aligned = |half: &Single| {
            func.access(&half.inst).is_none_or(|access| access.align() >= half.inst.width.into())
        };
        let (first, second) = (low.data.reg, high.data.reg);
        let may_be_neighbours = first.is_virtual() && second.is_virtual() && first != second;
        is_aligned(low) && (may_be_neighbours || Pairing::are_neighbours(first, second))
    }

    /// Whether this access and `other` may run in either order.
    fn can_cross(&self, func: &Function, other: &Inst) -> bool {
        let is_free = func.uses(&self.inst).all(|reg| !changes(func, other, reg))
            && func.defs(&self.inst).all(|reg| !mentions(func, other, reg));
        let conflicts = func.effects(other).has(Effects::STORES)
            || !self.is_load && func.reads_variable_memory(other);
        is_free && !(conflicts && self.may_overlap(func, other))
    }

    fn may_overlap(&self, func: &Function, other: &Inst) -> bool {
        let Some(there) = func.operands(other).iter().find_map(Operand::address) else {
            return true;
        };
        let here = self.address;
        if (here.base, here.anchor, here.index) == (there.base, there.anchor, there.index)
            && other.width <= 16
        {
            // The other access may be a pair already.
            let registers = func.operands(other).len() as i64 - 1;
            return here.offset < there.offset + registers * i64::from(other.width)
                && there.offset < here.offset + i64::from(self.inst.width);
        }
        // The compiler's own accesses to the frame have no description, and no pointer reaches them.
        let is_private = |address: Address, inst| {
            func.access(inst).is_none() && address.base == func.set.stack_pointer
        };
        match (
            func.access(&self.inst).map(|access| access.tag),
            func.access(other).map(|access| access.tag),
        ) {
            (Some(this), Some(that)) => {
                let differ = |left: u16, right: u16| left != 0 && right != 0 && left != right;
                let is_scoped = [this.scope, that.scope] == [WHOLE_FUNCTION; 2];
                !(differ(this.class, that.class)
                    || differ(this.field, that.field)
                    || is_scoped && differ(this.base, that.base))
            }
            _ => is_private(here, &self.inst) == is_private(there, other),
        }
    }
}

fn fits_pair(pairing: &Pairing, offset: i64, width: i64) -> bool {
    offset % width == 0
        && (pairing.pair_offsets[0]..=pairing.pair_offsets[1]).contains(&(offset / width))
}

fn changes(func: &Function, inst: &Inst, reg: Reg) -> bool {
    func.defs(inst).any(|def| def == reg) || func.written(inst).contains(reg)
}

fn mentions(func: &Function, inst: &Inst, reg: Reg) -> bool {
    changes(func, inst, reg) || func.uses(inst).any(|used| used == reg)
}

/// Nothing moves across it.
fn is_barrier(func: &Function, pairing: &Pairing, inst: &Inst) -> bool {
    func.effects(inst).has(Effects::VOLATILE.and(Effects::CALL).and(Effects::TERMINATOR))
        || func.access(inst).is_some_and(|access| !access.is_plain())
        || func
            .operands(inst)
            .iter()
            .filter_map(Operand::address)
            .any(|address| pairing.write_back.contains(&address.modifier))
}

fn pair_accesses(func: &mut Function, pairing: &Pairing, block: Block, window: usize) {
    let mut insts: Vec<Option<Inst>> = func[block].insts.iter().copied().map(Some).collect();
    for first in 0..insts.len() {
        let Some(early) = insts[first].and_then(|inst| Single::of(func, pairing, &inst)) else {
            continue;
        };
        let later = (first + 1..insts.len().min(first + window))
            .filter_map(|position| Some((position, insts[position]?)));
        let mut reachable = later.take_while(|(_, inst)| !is_barrier(func, pairing, inst));
        let found = reachable.find_map(|(second, inst)| {
            let late = Single::of(func, pairing, &inst)
                .filter(|late| early.can_pair_with(late, func, pairing))?;
            let can_move = |access: &Single| {
                insts[first + 1..second].iter().flatten().all(|other| access.can_cross(func, other))
            };
            // Loads are best early, and stores late.
            let moves = if early.is_load {
                [(&late, first), (&early, second)]
            } else {
                [(&early, second), (&late, first)]
            };
            let place = moves.into_iter().find(|(access, _)| can_move(access))?.1;
            Some((second, late, place))
        });
        if let Some((second, late, place)) = found {
            (insts[first], insts[second]) = (None, None);
            insts[place] = Some(build_pair(func, pairing, early, late));
        }
    }
    func[block].insts = insts.into_iter().flatten().collect();
}

fn build_pair(func: &mut Function, pairing: &Pairing, early: Single, late: Single) -> Inst {
    let (low, high) =
        if early.address.offset < late.address.offset { (early, late) } else { (late, early) };
    let address = Source::Memory(low.address).into();
    let (opcode, operands) = if low.is_load {
        (pairing.loads[1], [low.data, high.data, address])
    } else {
        (pairing.stores[1], [address, low.data, high.data])
    };
    let mut pair = func.build_raw(opcode, low.inst.width, &operands, early.inst.location);
    if let Some(access) =
        [low, high].iter().filter_map(|half| func.access(&half.inst)).reduce(ir::Access::merge)
    {
        let is_described = [low, high].iter().all(|half| func.access(&half.inst).is_some());
        func.set_access(&mut pair, if is_described { access } else { ir::Access::default() });
    }
    pair
}
