//! The lines that the versions of one function share.
//!
//! Most passes change few instructions, and printing is slow. So each instruction is known by a
//! hash of all that its text depends on, and only those not seen before are printed.

use std::fmt::Write;
use std::hash::{BuildHasher, Hash, Hasher};

use passel_sdk::ir::text::print_function_except;
use passel_sdk::ir::{Declarations, Function, Inst, Subject, Value, ValueDef};
use passel_sdk::mir;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};
use serde::{Deserialize, Serialize, Serializer};

/// Numbered lines, kept in one text.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Lines {
    text: String,
    /// Where each line's newline is.
    ends: Vec<usize>,
}

impl Lines {
    pub fn count(&self) -> u32 {
        self.ends.len() as u32
    }

    pub fn get(&self, number: u32) -> &str {
        let start = number.checked_sub(1).map_or(0, |previous| self.ends[previous as usize] + 1);
        &self.text[start..self.ends[number as usize]]
    }

    fn push(&mut self, line: &str) -> u32 {
        self.text += line;
        self.ends.push(self.text.len());
        self.text.push('\n');
        self.count() - 1
    }
}

impl From<String> for Lines {
    fn from(text: String) -> Self {
        Self { ends: text.match_indices('\n').map(|(position, _)| position).collect(), text }
    }
}

impl Serialize for Lines {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

#[derive(Default)]
pub struct LinePool {
    lines: Lines,
    /// Line numbers, by the hash of an instruction, or of the text of any other line.
    numbers: FxHashMap<u64, u32>,
}

impl LinePool {
    /// Adds the text of `func`, and returns it as stretches of line numbers.
    pub fn add(&mut self, declarations: &Declarations, func: &Function) -> Vec<(u32, u32)> {
        let keys: Vec<Option<u64>> = match func.machine() {
            None => func.all_insts().map(|inst| Some(key(func, inst))).collect(),
            // A terminator's line goes on to list the block's successors.
            Some(machine) => (machine.order.iter())
                .flat_map(|&block| {
                    machine[block]
                        .body()
                        .iter()
                        .map(|inst| Some(machine_key(machine, inst)))
                        .chain([None])
                })
                .collect(),
        };
        let known: Vec<Option<u32>> =
            keys.iter().map(|key| self.numbers.get(key.as_ref()?).copied()).collect();
        let omitted: Vec<bool> = known.iter().map(Option::is_some).collect();
        let mut text = String::with_capacity(8 * keys.len());
        write!(text, "{}", print_function_except(declarations, func, &omitted))
            .expect("a string takes any text");

        let mut instructions = keys.into_iter().zip(known);
        let mut in_blocks = false;
        let mut stretches: Vec<(u32, u32)> = Vec::new();
        for line in text.split_terminator('\n') {
            in_blocks |= line.starts_with("block");
            let instruction =
                if in_blocks && line.starts_with(' ') { instructions.next() } else { None };
            let (key, known) = instruction.unwrap_or_default();
            let number = known.unwrap_or_else(|| {
                let key = key.unwrap_or_else(|| FxBuildHasher.hash_one(line));
                *self.numbers.entry(key).or_insert_with(|| self.lines.push(line))
            });
            match stretches.last_mut() {
                Some((start, length)) if *start + *length == number => *length += 1,
                _ => stretches.push((number, 1)),
            }
        }
        stretches
    }

    /// For when the handles of signatures, blobs and the like have come to mean other things.
    pub fn forget_instructions(&mut self) {
        self.numbers.clear();
    }

    pub fn into_lines(self) -> Lines {
        self.lines
    }
}

fn key(func: &Function, inst: Inst) -> u64 {
    let values = |hasher: &mut FxHasher, values: &[Value]| {
        values.len().hash(hasher);
        for &value in values {
            match func.def(value) {
                ValueDef::Result(..) | ValueDef::Param(..) => {
                    (u32::MAX, func.value_name(value)).hash(hasher)
                }
                constant => (constant, func.ty(value)).hash(hasher),
            }
        }
    };
    let hasher = &mut FxHasher::with_seed(1);
    (func.template(inst), func.location(inst)).hash(hasher);
    func.results(inst).for_each(|result| (func.value_name(result), func.ty(result)).hash(hasher));
    values(hasher, func.operands(inst));
    for edge in func.edges(inst) {
        (func.block_name(func.target(edge)), func.weight(edge)).hash(hasher);
        values(hasher, func.arguments(edge));
    }
    if func.edges(inst).len() > 0 {
        func.cases(inst).for_each(|(case, _)| case.hash(hasher));
    }
    func.notes_on(Subject::inst(inst)).for_each(|note| (&note.name, &note.text).hash(hasher));
    hasher.finish()
}

fn machine_key(func: &mir::Function, inst: &mir::Inst) -> u64 {
    let hasher = &mut FxHasher::with_seed(2);
    (inst.opcode.0, inst.width, inst.location, func.access(inst), func.operands(inst)).hash(hasher);
    for class in func.defs(inst).filter(|reg| reg.is_virtual()).map(|reg| func.class(reg)) {
        (class.bank.index(), class.bytes).hash(hasher);
    }
    hasher.finish()
}
