//! Moves out of loops what instruction selection left there: constants, addresses and broadcasts.
//!
//! ```text
//! before                              after
//! loop:  v1 = LoadVector [constant0]  entry: v1 = LoadVector [constant0]
//!        v2 = Pand v0, v1             loop:  v2 = Pand v0, v1
//! ```
//!
//! Legal when the instruction is pure, cannot trap, and its inputs come from outside the loop.
//! Worthwhile when it then runs less often, and the loop rarely calls anything that would evict it.

use passel_sdk::ir;
use passel_sdk::mir::cfg::{Cfg, Dominators, Loops};
use passel_sdk::mir::generic::{MarkerOp, UndefinedOp};
use passel_sdk::mir::{Block, Effects, Function};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk::table::Handle;

use crate::is_pure;

pub const PASS: Pass =
    Pass::machine("machine-licm", "Hoist constants and addresses out of loops", run)
        .requires(&[Property::SSA]);

fn run(_: &mut Context, func: &mut ir::Function) {
    let cfg = Cfg::new(func.expect_machine());
    let has_cycle = |&block: &Block| {
        cfg.predecessors(block).iter().any(|&from| cfg.position(from) >= cfg.position(block))
    };
    if !cfg.reverse_postorder.iter().any(has_cycle) {
        return;
    }
    let func = func.machine_mut();
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut calls = vec![0.0; func.block_limit()];
    // For each value, the innermost loop in which it is defined; and whether it ends up being copied.
    let (mut homes, mut is_copied) =
        (vec![None; func.virtual_reg_count()], vec![false; func.virtual_reg_count()]);
    for &block in &cfg.reverse_postorder {
        let data = &func[block];
        let defined =
            data.insts.iter().flat_map(|inst| func.defs(inst)).chain(data.params.iter().copied());
        defined
            .filter(|reg| reg.is_virtual())
            .for_each(|reg| homes[reg.virtual_index()] = loops.innermost(block));
        let placed = data
            .insts
            .iter()
            .flat_map(|inst| func.operands(inst))
            .filter(|operand| operand.fixed().is_some() || operand.tied_to().is_some());
        let copied = placed
            .map(|operand| operand.reg)
            .chain(data.successors.iter().flat_map(|edge| edge.args.iter().copied()));
        copied.filter(|reg| reg.is_virtual()).for_each(|reg| is_copied[reg.virtual_index()] = true);
        if data.insts.iter().any(|inst| func.effects(inst).has(Effects::CALL)) {
            loops.around(block).for_each(|header| calls[header.index()] += data.frequency);
        }
    }

    // Each loop's one way in, and how often it is taken.
    let mut entries = vec![None; func.block_limit()];
    for &header in &loops.headers {
        let mut outside =
            cfg.predecessors(header).iter().filter(|&&from| !loops.contains(header, from));
        if let (Some(&from), None) = (outside.next(), outside.next()) {
            let position = func[from]
                .successor_blocks()
                .position(|to| to == header)
                .expect("it is a predecessor");
            entries[header.index()] = Some((
                from,
                position,
                func[from].frequency * func[from].successors[position].probability,
            ));
        }
    }
    let mut hoisted = vec![Vec::new(); func.block_limit()];
    for &block in cfg.reverse_postorder.iter().filter(|&&block| loops.depth(block) > 0) {
        let (frequency, are_flags_read) = (func[block].frequency, func.flags_read_after(block));
        let mut insts = std::mem::take(&mut func[block].insts);
        let mut are_flags_read = are_flags_read.into_iter();
        insts.retain(|inst| {
            let sets_live_flags =
                are_flags_read.next() == Some(true) && func.effects(inst).has(Effects::SETS_FLAGS);
            let is_constant = func.uses(inst).next().is_none();
            let is_futile = inst.opcode == UndefinedOp::Undefined.opcode()
                || is_constant
                    && func
                        .defs(inst)
                        .all(|reg| reg.is_virtual() && is_copied[reg.virtual_index()]);
            if sets_live_flags
                || is_futile
                || !is_pure(func, inst)
                || func.effects(inst).has(Effects::MAY_TRAP)
            {
                return true;
            }
            let is_invariant = |header: Block| {
                func.uses(inst).all(|reg| {
                    homes[reg.virtual_index()].is_none_or(|home| !loops.contains(header, home))
                })
            };
            let candidates = loops.around(block).take_while(|&header| {
                is_invariant(header) && 4.0 * calls[header.index()] < frequency
            });
            let Some(header) = candidates
                .filter(|header| {
                    entries[header.index()].is_some_and(|entry| 1.5 * entry.2 < frequency)
                })
                .last()
            else {
                return true;
            };
            func.defs(inst).for_each(|reg| homes[reg.virtual_index()] = loops.parent(header));
            hoisted[header.index()].push(*inst);
            false
        });
        func[block].insts = insts;
    }
    for &header in loops.headers.iter().filter(|header| !hoisted[header.index()].is_empty()) {
        let (from, position, _) = entries[header.index()].expect("something was hoisted to it");
        let preheader = preheader(func, from, position);
        func.insert_copies(preheader, func[preheader].insts.len() - 1, &hoisted[header.index()]);
    }
}

fn preheader(func: &mut Function, from: Block, position: usize) -> Block {
    if func[from].terminator().opcode == MarkerOp::Jump.opcode() {
        return from;
    }
    let middle = func.split_edge(from, position);
    func.order.push(middle);
    middle
}
