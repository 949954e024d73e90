//! Branches, and the short blocks that run under a condition instead of being branched over.
//!
//! ```text
//! before                 after
//!     bne 1f                 streq r1, [r0]
//!     str r1, [r0]           addne r2, r2, #1
//!     b 2f
//! 1:  add r2, r2, #1
//! 2:
//! ```
//!
//! Like a branch's range, this is a choice of encoding, made once the layout is final. It is legal
//! when only the branch reaches the block, and each instruction there takes a condition and keeps
//! the flags.

use std::cell::Cell;

use passel_arm_opcodes::*;
use passel_sdk::codegen::emit::{Syntax, Writer};
use passel_sdk::mir::generic::{MarkerOp, Move};
use passel_sdk::mir::{Anchor, Block, Effects, Function, Inst};
use passel_sdk::table::Handle;

use super::Written;

/// More skipped instructions than this take longer than the branch.
const LONGEST_BLOCK: usize = 4;

pub struct Predication {
    /// For each block, the one after it in the layout, and whether it may be predicated.
    blocks: Vec<(Option<Block>, bool)>,
    /// The condition of the block being written, and of the one after it. Each comes with where
    /// control goes if it fails.
    current: Cell<Option<(Condition, Block)>>,
    upcoming: Cell<Option<(Condition, Block)>>,
}

fn is_jump(inst: &Inst) -> bool {
    inst.opcode == MarkerOp::Jump.opcode()
}

fn takes_condition(func: &Function, inst: &Inst) -> bool {
    const NEVER: Effects = Effects::SETS_FLAGS.and(Effects::READS_FLAGS);
    match (func.view::<Move>(inst), func.view::<Make>(inst)) {
        (Some(copy), _) => copy.result.bank() != registers::QUADS,
        (_, Some(make)) => {
            make.op != MakeOp::ThreadPointer && func.operands(inst)[1].anchor() == Anchor::None
        }
        _ => {
            is_jump(inst)
                || func.info(inst).template.contains("%?") && !func.effects(inst).has(NEVER)
        }
    }
}

fn write_jump(w: &mut Writer, suffix: &str, target: Block) {
    if w.next != Some(target) {
        w.text("\tb");
        w.text(suffix);
        w.text(" ");
        w.label(target);
        w.text("\n");
    }
}

impl Predication {
    pub fn new(func: &Function) -> Self {
        let mut ways_in = vec![0u32; func.block_limit()];
        for successor in func.order.iter().flat_map(|&block| func[block].successor_blocks()) {
            ways_in[successor.index()] += 1;
        }
        let mut blocks = vec![(None, false); func.block_limit()];
        for (position, &block) in func.order.iter().enumerate() {
            let data = &func[block];
            let is_suitable = ways_in[block.index()] == 1
                && data.labels.is_empty()
                && data.body().len() <= LONGEST_BLOCK
                && data.insts.iter().all(|inst| takes_condition(func, inst));
            blocks[block.index()] = (func.order.get(position + 1).copied(), is_suitable);
        }
        Self { blocks, current: Cell::new(None), upcoming: Cell::new(None) }
    }

    /// What follows each mnemonic of the current block.
    pub fn suffix(&self) -> &'static str {
        self.current.get().map_or("", |(condition, _)| condition.name())
    }

    /// Whether the next block may be predicated, and is followed by `after`.
    fn can_skip_to(&self, w: &Writer, after: Block) -> bool {
        w.next.is_some_and(|next| self.blocks[next.index()] == (Some(after), true))
    }

    pub fn write_branch(
        &self,
        syntax: &impl Syntax,
        w: &mut Writer,
        condition: Condition,
    ) -> Written {
        let (func, (taken, other, is_inverted)) = (w.func, w.branch_targets());
        let condition = if is_inverted { condition.inverse() } else { condition };
        if w.next == Some(other) && self.can_skip_to(w, taken) {
            self.upcoming.set(Some((condition.inverse(), taken)));
            return Ok(());
        }
        match &func[taken].insts[..] {
            [exit]
                if func.effects(exit).has(Effects::RETURN)
                    && exit.opcode != TransferOp::TailB.opcode() =>
            {
                self.current.set(Some((condition, other)));
                w.expand(syntax, exit, func.info(exit).template.as_str(), 0)?;
                self.current.set(None);
            }
            _ => write_jump(w, condition.name(), taken),
        }
        write_jump(w, "", other);
        Ok(())
    }

    pub fn write_jump(&self, w: &mut Writer) {
        let (func, target) = (w.func, w.successor(0));
        match self.current.get() {
            Some((condition, otherwise))
                if self.can_skip_to(w, target)
                    && is_jump(func[otherwise].terminator())
                    && func[otherwise].successors[0].block == target =>
            {
                self.upcoming.set(Some((condition.inverse(), target)))
            }
            _ => write_jump(w, self.suffix(), target),
        }
    }

    /// Moves on to the next block. Returns whether the one that ended was predicated, in which case
    /// control may go on past its end.
    pub fn finish_block(&self) -> bool {
        self.current.replace(self.upcoming.take()).is_some()
    }
}
