//! The notes by which the stages talk. Each ends in a digest of the loop, and so lapses when a
//! pass edits the loop without renewing it.

use crate::{Candidate, Plan};
use passel_sdk::ir::{Block, Function, Subject, Value, ValueDef};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

const MAIN_EXIT: &str = "vector.exit";
const PLAN: &str = "vector.plan";

impl Candidate<'_> {
    /// The place of the main exit among the body's exits, or `Some(None)` if none is counted.
    pub fn main_exit(&self, func: &Function) -> Option<Option<usize>> {
        self.read(func, MAIN_EXIT).map(|text| text.parse().ok())
    }

    /// Records what [`Candidate::main_exit`] gives, until the loop is next edited.
    pub fn set_main_exit(&self, func: &mut Function, exit: Option<usize>) {
        self.write(func, MAIN_EXIT, &exit.map_or("uncounted".into(), |exit| exit.to_string()));
    }

    /// `None` if no plan was made, or the loop has been edited since.
    pub fn plan(&self, func: &Function) -> Option<Plan> {
        self.read(func, PLAN)?.parse().ok()
    }

    /// Records what [`Candidate::plan`] gives, until the loop is next edited.
    pub fn set_plan(&self, func: &mut Function, plan: &Plan) {
        self.write(func, PLAN, &plan.to_string());
    }

    /// Runs an edit that leaves the current notes true, and renews them.
    pub fn keeping_notes<T>(
        &self,
        func: &mut Function,
        edit: impl FnOnce(&mut Function) -> T,
    ) -> T {
        let current = [MAIN_EXIT, PLAN].map(|name| Some((name, self.read(func, name)?.to_owned())));
        let result = edit(func);
        current.into_iter().flatten().for_each(|(name, text)| self.write(func, name, &text));
        result
    }

    fn read<'f>(&self, func: &'f Function, name: &str) -> Option<&'f str> {
        let (text, digest) = func.note(Subject::block(self.header), name)?.rsplit_once(" #")?;
        (u32::from_str_radix(digest, 16) == Ok(self.digest(func))).then_some(text)
    }

    fn write(&self, func: &mut Function, name: &str, text: &str) {
        func.set_note(
            Subject::block(self.header),
            name,
            &format!("{text} #{:08x}", self.digest(func)),
        );
    }

    /// Covers the loop and its prologue, and does not depend on how anything is numbered.
    fn digest(&self, func: &Function) -> u32 {
        let mut hasher = FxHasher::default();
        let mut numbers: FxHashMap<Value, usize> = FxHashMap::default();
        let mut blocks: Vec<Block> = vec![self.header];
        let (epilogue, mut visited) = (func.target(self.handover), 0);
        // Only blocks that lead back to their own loop's header count: not where exits go.
        let own = self.own_blocks(func, epilogue);
        while let Some(&block) = blocks.get(visited) {
            visited += 1;
            for inst in func.insts(block) {
                func.template(inst).opcode.hash(&mut hasher);
                for value in func.inputs(inst).chain(func.results(inst)) {
                    let fresh = numbers.len();
                    (numbers.entry(value).or_insert(fresh), func.ty(value)).hash(&mut hasher);
                    if let ValueDef::Bits(bits) = func.def(value) {
                        bits.hash(&mut hasher);
                    }
                }
            }
            for next in func.successors(block).filter(|next| own.contains(next)) {
                if !blocks.contains(&next) {
                    blocks.push(next);
                }
            }
        }
        (hasher.finish() >> 16) as u32
    }

    /// The blocks that lead back to the header, or through a prologue to `epilogue`.
    fn own_blocks(&self, func: &Function, epilogue: Block) -> Vec<Block> {
        let guard = self.guard_block(func);
        let entry = func.successors(guard).next().filter(|&entry| entry != self.header);
        let is_inside = |&block: &Block| block != guard && Some(block) != entry;
        let mut own = vec![self.header];
        own.extend(
            func.predecessors(epilogue).filter(is_inside).filter(|&block| block != self.header),
        );
        let mut visited = 0;
        // The bound matters only if another pass has given the epilogue other ways in.
        while let Some(&block) = own.get(visited).filter(|_| visited < 1024) {
            visited += 1;
            for source in func.predecessors(block).filter(is_inside) {
                if !own.contains(&source) {
                    own.push(source);
                }
            }
        }
        own
    }
}
