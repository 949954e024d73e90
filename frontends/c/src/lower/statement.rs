//! Statements. One that control cannot reach is skipped, unless it holds a label.

use super::function::Lowering;
use crate::ast::{CleanupAction, CleanupId, ExprId, LabelId, List, Loop, StmtId, StmtKind, Switch};
use crate::types::Type;
use passel_sdk::ir::{self, Block, IntCC, Subject, Value};

/// A longer `case` range is tested by comparison instead of being listed.
const LONGEST_LISTED_RANGE: u128 = 256;

impl Lowering<'_, '_> {
    pub fn statement(&mut self, id: StmtId) {
        let statement = &self.unit.stmts[id];
        if !self.is_reachable
            && !statement.has_label
            && !matches!(statement.kind, StmtKind::Defer(_) | StmtKind::Allocate(..))
        {
            return;
        }
        if !matches!(statement.kind, StmtKind::Block(_)) {
            self.at(statement.loc);
        }
        match statement.kind {
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Block(list) => self.block(list, |_| ()),
            StmtKind::Initialize(local, initializer) => {
                let place = self.local_place(local);
                self.initialize(place, initializer);
            }
            StmtKind::Allocate(id, size) => {
                let (size, local) = (self.value(size), &self.unit.locals[id]);
                let address = self.b.alloca(size, self.types.align(local.ty).max(local.align));
                let holder = self.array_holder(id);
                self.store(holder, address);
            }
            StmtKind::Defer(cleanup) => {
                if let CleanupAction::RestoreStack(local) = self.unit.cleanups[cleanup].action {
                    let (place, pointer) = (
                        self.local_place(local),
                        self.b.stack_save(self.types.ir(Type::VOID_POINTER)),
                    );
                    self.store(place, pointer);
                }
                self.cleanup = cleanup;
            }
            StmtKind::If(condition, then, otherwise) => {
                self.if_statement(condition, then, otherwise)
            }
            StmtKind::Loop(ref whole) => self.loop_statement(whole),
            StmtKind::Switch(ref switch) => self.switch(switch),
            StmtKind::Label(label) => {
                let block = self.label_block(label);
                if block != self.b.block() {
                    self.enter(block);
                }
                self.is_reachable = true;
            }
            StmtKind::Goto(label) => {
                self.run_cleanups(self.unit.labels[label].cleanup);
                let block = self.label_block(label);
                self.jump(block, &[]);
                self.start_dead_block();
            }
            StmtKind::ComputedGoto(address) => {
                let (address, dispatch) = (self.value(address), self.dispatch_block());
                self.jump(dispatch, &[address]);
                self.start_dead_block();
            }
            StmtKind::Return(value) => self.return_statement(value),
            StmtKind::Asm(ref asm) => self.asm(asm),
        }
    }

    /// Lowers a block's statements, then `last`, and then leaves its scope.
    pub fn block<T>(&mut self, list: List, last: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.cleanup;
        for &statement in list.of(&self.unit.stmt_lists) {
            self.statement(statement);
        }
        let result = last(self);
        self.run_cleanups(outer);
        self.cleanup = outer;
        result
    }

    /// Runs the cleanups from the current one out to `until`, which stays in force.
    fn run_cleanups(&mut self, until: CleanupId) {
        for cleanup in self.unit.cleanup_chain(self.cleanup).take_while(|&cleanup| cleanup != until)
        {
            match self.unit.cleanups[cleanup].action {
                _ if !self.is_reachable => return,
                CleanupAction::Nothing => {}
                CleanupAction::Call(call) => self.effect(call),
                CleanupAction::RestoreStack(local) => {
                    let place = self.local_place(local);
                    let pointer = self.load(place);
                    self.b.stack_restore(pointer);
                }
            }
        }
    }

    pub fn label_block(&mut self, label: LabelId) -> Block {
        if self.module.blocks[label] == Block::NONE {
            self.module.blocks[label] = self.b.add_block();
        }
        self.module.blocks[label]
    }

    /// Ends the current block with a branch on an `i1`, if control can get here.
    pub fn fork(&mut self, truth: Value, if_true: Block, if_false: Block) {
        if self.is_reachable {
            self.b.branch(truth, if_true, if_false)
        } else {
            self.b.unreachable()
        };
    }

    fn if_statement(&mut self, condition: ExprId, then: StmtId, otherwise: StmtId) {
        let (first, join) = (self.b.add_block(), self.b.add_block());
        let second = if otherwise == StmtId::NONE { join } else { self.b.add_block() };
        self.branch(condition, first, second);
        self.start(first);
        self.statement(then);
        if otherwise != StmtId::NONE {
            self.jump(join, &[]);
            self.start(second);
            self.statement(otherwise);
        }
        self.enter(join);
    }

    fn loop_statement(&mut self, whole: &Loop) {
        let condition = whole.condition.filter(|&condition| {
            self.unit
                .constant(condition)
                .is_none_or(|bits| bits == 0 || self.types.is_float(self.ty(condition)))
        });
        // `do ... while (0)` is no loop, and needs blocks only for its `break` and `continue`.
        let runs_once = !whole.tests_first
            && condition.is_some_and(|condition| self.unit.constant(condition) == Some(0));
        let head = if runs_once { Block::NONE } else { self.b.add_block() };
        if !runs_once {
            self.enter(head);
            self.is_reachable |= self.unit.stmts[whole.body].has_label;
        }
        if let Some(condition) = condition.filter(|_| whole.tests_first) {
            let (body, exit) = (self.b.add_block(), self.label_block(whole.exit));
            self.branch(condition, body, exit);
            self.start(body);
        }
        for (name, text) in whole.notes.iter().filter(|_| !runs_once) {
            let block = self.b.block();
            self.b.set_note(Subject::block(block), name, text);
        }
        self.statement(whole.body);
        self.enter_if_used(whole.next_round);
        if let Some(step) = whole.step {
            self.at(self.unit.exprs[step].loc);
            self.effect(step);
        }
        if runs_once {
            return self.enter_if_used(whole.exit);
        }
        let exit = self.label_block(whole.exit);
        match condition.filter(|_| !whole.tests_first) {
            Some(condition) => {
                self.at(self.unit.exprs[condition].loc);
                self.branch(condition, head, exit);
            }
            None => self.jump(head, &[]),
        }
        self.start(exit);
    }

    fn enter_if_used(&mut self, label: LabelId) {
        if let Some(block) = self.module.blocks[label].get() {
            self.enter(block);
        }
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.value(switch.value);
        let (format, exit) = (self.b.ty(value), self.label_block(switch.exit));
        // Labels that follow each other share a block.
        if let StmtKind::Block(list) = self.unit.stmts[switch.body].kind {
            self.share_blocks(list);
        }
        let default = switch.default.map_or(exit, |label| self.label_block(label));
        let mut listed = Vec::with_capacity(switch.cases.len());
        for case in &switch.cases {
            let (target, span) = (
                self.label_block(case.label),
                ir::truncate(case.high.wrapping_sub(case.low), format.bits()),
            );
            if span < LONGEST_LISTED_RANGE && format.bits() <= 64 {
                listed.extend((0..=span).map(|step| (case.low.wrapping_add(step) as u64, target)));
                continue;
            }
            let (low, span, next) = (
                self.b.constant(format, case.low),
                self.b.constant(format, span),
                self.b.add_block(),
            );
            let distance = self.b.sub(value, low);
            let is_within = self.b.icmp(IntCC::Ule, distance, span);
            self.fork(is_within, target, next);
            self.start(next);
        }
        match self.b.const_bits(value) {
            _ if listed.is_empty() || !self.is_reachable => self.jump(default, &[]),
            Some(bits) => self.jump(
                listed
                    .iter()
                    .find(|&&(case, _)| ir::truncate(case.into(), format.bits()) == bits)
                    .map_or(default, |&(_, target)| target),
                &[],
            ),
            None => drop(self.b.switch(value, default, &listed)),
        }
        self.start_dead_block();
        self.statement(switch.body);
        self.enter(exit);
    }

    fn share_blocks(&mut self, list: List) {
        for pair in list.of(&self.unit.stmt_lists).windows(2) {
            if let (&StmtKind::Label(first), &StmtKind::Label(second)) =
                (&self.unit.stmts[pair[0]].kind, &self.unit.stmts[pair[1]].kind)
                && self.module.blocks[second] == Block::NONE
            {
                self.module.blocks[second] = self.label_block(first);
            }
        }
    }

    fn return_statement(&mut self, value: ExprId) {
        let mut results = Vec::new();
        match (value.get(), self.result_address) {
            (Some(value), _) if self.is_tuple(self.result) => {
                let tuple = self.place(value);
                results = self.load_tuple(tuple);
            }
            (Some(value), Some(address)) => self.value_into(
                value,
                Self::untagged(self.object(address, self.types.plain(self.result))),
            ),
            (Some(value), None) => results.extend(self.value(value).get()),
            (None, _) => {}
        }
        self.run_cleanups(CleanupId::NONE);
        match results[..] {
            [] => self.return_nothing(false),
            _ => drop(self.b.ret(&results)),
        }
        self.start_dead_block();
    }
}
