//! Keeps values safe across a second return from `setjmp`.
//!
//! By then the code after the first return may have reused a spill slot. So in a function that
//! makes such a call, each value that outlives a call or its block gets a slot that nothing shares.

use passel_sdk::mir::generic::{Reload, ReloadOp, Spill, SpillOp};
use passel_sdk::mir::{Address, Effects, Function, Inst, Reg, SlotKind};

pub fn give_values_own_slots(func: &mut Function) {
    // Runs of instructions between calls and block ends are numbered.
    let mut defined_in = vec![usize::MAX; func.virtual_reg_count()];
    let mut uses = Vec::new();
    let mut run = 0;
    for &block in &func.order {
        func[block].params.iter().for_each(|param| defined_in[param.virtual_index()] = run);
        for inst in &func[block].insts {
            uses.extend(func.uses(inst).map(|reg| (reg, run)));
            run += usize::from(func.effects(inst).has(Effects::CALL));
            func.defs(inst)
                .filter(|reg| reg.is_virtual())
                .for_each(|reg| defined_in[reg.virtual_index()] = run);
        }
        uses.extend(
            func[block].successors.iter().flat_map(|edge| &edge.args).map(|&reg| (reg, run)),
        );
        run += 1;
    }
    let mut homes = vec![None; defined_in.len()];
    for (reg, _) in uses
        .into_iter()
        .filter(|&(reg, run)| reg.is_virtual() && defined_in[reg.virtual_index()] != run)
    {
        let bytes = func.class(reg).bytes;
        homes[reg.virtual_index()].get_or_insert_with(|| {
            Address::slot(func.frame.add_slot(SlotKind::SPILL, bytes.into(), 8))
        });
    }
    let home = |reg: Reg| reg.is_virtual().then(|| homes[reg.virtual_index()]).flatten();

    for block in func.order.clone() {
        let (mut insts, mut unsaved) = (Vec::new(), func[block].params.to_vec());
        for inst in std::mem::take(&mut func[block].insts) {
            for source in unsaved.drain(..) {
                let width = if source.is_virtual() { func.class(source).bytes } else { 0 };
                insts.extend(home(source).map(|address| {
                    func.build(Spill { op: SpillOp::Spill, width, address, source }, inst.location)
                }));
            }
            let reload = |func: &mut Function, insts: &mut Vec<Inst>, reg: &mut Reg| {
                let Some(address) = home(*reg) else { return };
                let class = func.class(*reg);
                *reg = func.new_reg(class);
                insts.push(func.build(
                    Reload { op: ReloadOp::Reload, width: class.bytes, result: *reg, address },
                    inst.location,
                ));
            };
            let mut operands = func.operands(&inst).to_vec();
            operands
                .iter_mut()
                .filter(|operand| !operand.is_def())
                .flat_map(|operand| operand.regs_mut())
                .for_each(|reg| reload(func, &mut insts, reg));
            func.operands_mut(&inst).copy_from_slice(&operands);
            if func.effects(&inst).has(Effects::TERMINATOR) {
                let mut edges = std::mem::take(&mut func[block].successors);
                edges
                    .iter_mut()
                    .flat_map(|edge| &mut edge.args)
                    .for_each(|reg| reload(func, &mut insts, reg));
                func[block].successors = edges;
            }
            unsaved.extend(func.defs(&inst));
            insts.push(inst);
        }
        func[block].insts = insts.into();
    }
}
