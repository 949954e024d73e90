//! Removes pure instructions that repeat an earlier one, or whose results nobody reads.
//!
//! ```text
//! before                        after
//! v1, v2 = Div v0, v9           v1, v2 = Div v0, v9
//! v3, v4 = Div v0, v9           Ret v1, v2
//! Ret v1, v4
//! ```
//!
//! Legal when the earlier one dominates, and nothing reads the flags of the later. Worthwhile when
//! control goes from one to the other with no join or call, so that the result need not live long.

use passel_sdk::ir;
use passel_sdk::mir::cfg::{Cfg, Dominators};
use passel_sdk::mir::{Anchor, Bank, Block, Effects, Function, Inst, Reg};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::table::Handle;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

use crate::is_pure;

pub const PASS: Pass =
    Pass::machine("machine-cse", "Merge equal instructions, and remove dead ones", run)
        .requires(&[Property::SSA]);

fn run(_: &mut Context, func: &mut ir::Function) {
    let func = func.machine_mut();
    let cfg = Cfg::new(func);
    merge_equal(func, &cfg);
    remove_dead(func, &cfg);
}

/// Loading a small number again is as cheap as copying it.
fn is_small_number(func: &Function, inst: &Inst) -> bool {
    let [result, inputs @ ..] = func.operands(inst) else { return false };
    let is_small = |operand: &passel_sdk::mir::Operand| {
        operand.regs().next().is_none()
            && operand.anchor() == Anchor::None
            && operand.value.unsigned_abs() <= 1 << 11
    };
    result.is_def() && func.bank(result.reg) == Bank::INTEGER && inputs.iter().all(is_small)
}

fn inputs<'f>(
    func: &'f Function,
    inst: &Inst,
) -> impl Iterator<Item = &'f passel_sdk::mir::Operand> {
    func.operands(inst).iter().filter(|operand| !operand.is_def())
}

fn merge_equal(func: &mut Function, cfg: &Cfg) {
    let dominators = Dominators::new(cfg);
    let mut replacements: Vec<Reg> =
        (0..func.virtual_reg_count()).map(Reg::from_virtual_index).collect();
    let replaced = |replacements: &[Reg], reg: Reg| {
        if reg.is_virtual() { replacements[reg.virtual_index()] } else { reg }
    };
    let mut known: FxHashMap<u64, (Inst, Block)> = FxHashMap::default();
    // A run is a tree of code that no join or call interrupts.
    let (mut run_at_end, mut runs) = (vec![0; func.block_limit()], 0u32);
    for &block in &cfg.reverse_postorder {
        runs += 1;
        let mut run =
            if let [only] = cfg.predecessors(block) { run_at_end[only.index()] } else { runs };
        let mut are_flags_read = func.flags_read_after(block).into_iter();
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|inst| {
            let sets_live_flags =
                are_flags_read.next() == Some(true) && func.effects(inst).has(Effects::SETS_FLAGS);
            if func.effects(inst).has(Effects::CALL) {
                runs += 1;
                run = runs;
            }
            if !is_pure(func, inst)
                || func.defs(inst).next().is_none()
                || is_small_number(func, inst)
            {
                return true;
            }
            func.operands_mut(inst)
                .iter_mut()
                .flat_map(|operand| operand.regs_mut())
                .for_each(|reg| *reg = replaced(&replacements, *reg));
            let mut hasher = FxHasher::default();
            (run, inst.opcode, inst.width).hash(&mut hasher);
            inputs(func, inst).for_each(|operand| operand.hash(&mut hasher));
            let (earlier, home) = known.entry(hasher.finish()).or_insert((*inst, block));
            let is_same = (earlier.opcode, earlier.width) == (inst.opcode, inst.width)
                && inputs(func, earlier).eq(inputs(func, inst))
                && func
                    .defs(earlier)
                    .zip(func.defs(inst))
                    .all(|(old, new)| old != new && func.class(old) == func.class(new));
            if !is_same || sets_live_flags || !dominators.dominates(*home, block) {
                (*earlier, *home) = (*inst, block);
                return true;
            }
            func.defs(inst)
                .zip(func.defs(earlier))
                .for_each(|(new, old)| replacements[new.virtual_index()] = old);
            false
        });
        func[block].insts = insts;
        run_at_end[block.index()] = run;
    }
    func.rename_regs(|reg| replaced(&replacements, reg));
}

/// Every use is met before its definition, since all parameters count as needed.
fn remove_dead(func: &mut Function, cfg: &Cfg) {
    let mut is_read = vec![false; func.virtual_reg_count()];
    for &block in cfg.reverse_postorder.iter().rev() {
        func[block]
            .successors
            .iter()
            .flat_map(|edge| &edge.args)
            .for_each(|arg| is_read[arg.virtual_index()] = true);
        func.retain_needed(block, |func, inst, is_required| {
            let is_needed = is_required
                || func.defs(inst).any(|reg| reg.is_physical() || is_read[reg.virtual_index()]);
            func.uses(inst)
                .filter(|reg| is_needed && reg.is_virtual())
                .for_each(|reg| is_read[reg.virtual_index()] = true);
            is_needed
        });
    }
}
