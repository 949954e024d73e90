//! Named text that a plugin attaches to a function, block or instruction.
//!
//! A loop's notes are those on its own blocks. Notes follow blocks that are merged or copied.

use super::{Block, Function, Inst};
use abi_stable::StableAbi;
use abi_stable::std_types::RString;

/// What a note is about.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
pub struct Subject {
    pub(super) block: Block,
    pub(super) inst: Inst,
}

impl Subject {
    /// The function as a whole.
    pub const FUNCTION: Subject = Subject { block: Block::NONE, inst: Inst::NONE };

    /// A block, or through it the innermost loop that it is in.
    pub fn block(block: Block) -> Subject {
        Subject { block, ..Subject::FUNCTION }
    }

    /// One instruction. Its notes go when it does.
    pub fn inst(inst: Inst) -> Subject {
        Subject { inst, ..Subject::FUNCTION }
    }
}

/// One note.
#[repr(C)]
#[derive(Clone, Debug, StableAbi)]
pub struct Note {
    /// It has at most one note of each name.
    pub subject: Subject,
    /// By custom it has its owner's prefix, as in `vector.plan`.
    pub name: RString,
    /// Only its owner gives it a meaning. It may be empty.
    pub text: RString,
}

impl Note {
    /// On a block of a loop's body: `#pragma GCC novector`.
    pub const NO_VECTOR: &str = "loop.novector";
    /// On a block of a loop's body: `#pragma GCC ivdep` or `omp simd`.
    pub const INDEPENDENT: &str = "loop.independent";
    /// On a block of a loop's body: its floating-point reductions may be reordered.
    pub const REORDERS: &str = "loop.reorders";
    /// On a block of a loop's body: the count of `#pragma GCC unroll`.
    pub const UNROLL: &str = "loop.unroll";
    /// On a function: the text of its `target` attribute.
    pub const TARGET: &str = "target";
}

impl Function {
    /// The text of the subject's note of this name, if it has one.
    pub fn note(&self, subject: Subject, name: &str) -> Option<&str> {
        self.notes_on(subject).find(|note| note.name == name).map(|note| note.text.as_str())
    }

    /// Oldest first. It searches all the notes of the function.
    pub fn notes_on(&self, subject: Subject) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(move |note| note.subject == subject)
    }

    /// Adds a note, or replaces the subject's note of that name.
    pub fn set_note(&mut self, subject: Subject, name: &str, text: &str) {
        if self.note(subject, name) != Some(text) {
            self.remove_note(subject, name);
            self.notes.push(Note { subject, name: name.into(), text: text.into() });
            self.touch();
        }
    }

    /// Does nothing, and counts as no edit, if there is no such note.
    pub fn remove_note(&mut self, subject: Subject, name: &str) {
        if self.note(subject, name).is_some() {
            self.notes.retain(|note| note.subject != subject || note.name != name);
            self.touch();
        }
    }

    /// Moves every note of one subject to another.
    pub fn move_notes(&mut self, from: Subject, to: Subject) {
        for note in self.notes_on(from).cloned().collect::<Vec<_>>() {
            self.remove_note(from, &note.name);
            self.set_note(to, &note.name, &note.text);
        }
    }
}
