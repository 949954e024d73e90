//! Restores SSA form for a variable that has been given several definitions.

use crate::ir::{Block, Function, Type, Use, Value, ValueDef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Finds the value of one variable anywhere, adding block parameters where its definitions meet.
pub struct SsaBuilder {
    ty: Type,
    at_end: FxHashMap<Block, Value>,
    at_start: FxHashMap<Block, Value>,
    added: Vec<Value>,
}

impl SsaBuilder {
    /// A variable of this type, which is `undef` wherever no definition reaches.
    pub fn new(ty: Type) -> SsaBuilder {
        SsaBuilder {
            ty,
            at_end: FxHashMap::default(),
            at_start: FxHashMap::default(),
            added: Vec::new(),
        }
    }

    /// Says what the variable holds at the end of `block`. All definitions come before any query.
    pub fn define(&mut self, block: Block, value: Value) {
        self.at_end.insert(block, value);
    }

    /// The block's own definition, or else [`SsaBuilder::value_at_start`].
    pub fn value_at_end(&mut self, func: &mut Function, block: Block) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.value_at_start(func, block))
    }

    /// What the variable holds on entering `block`. This may add parameters to blocks before it,
    /// and so move edge arguments.
    pub fn value_at_start(&mut self, func: &mut Function, block: Block) -> Value {
        let mut filled = self.added.len();
        let value = self.search(func, block);
        while let Some(&param) = self.added.get(filled) {
            filled += 1;
            let ValueDef::Param(block, position) = func.def(param) else { continue };
            for edge in func.incoming(block).collect::<SmallVec<[_; 4]>>() {
                let source = func.source(edge);
                let known = self.at_end.get(&source).copied();
                let value = known.unwrap_or_else(|| self.search(func, source));
                func.set_argument(edge, position, value);
            }
        }
        value
    }

    /// Walks back to a definition or a join, where it adds a parameter with no arguments yet.
    fn search(&mut self, func: &mut Function, mut block: Block) -> Value {
        let mut passed: SmallVec<[Block; 8]> = SmallVec::new();
        let value = loop {
            if let Some(&value) = self.at_start.get(&block) {
                break value;
            }
            passed.push(block);
            // The second test stops at an unreachable cycle.
            if func.incoming_count(block) == 0 || passed.len() > func.block_count() {
                break func.undef(self.ty);
            }
            let Some(edge) = func.only_incoming(block) else {
                let param = func.add_merged_param(block, self.ty, |func, _| func.undef(self.ty));
                self.added.push(param);
                break param;
            };
            block = func.source(edge);
            if let Some(&value) = self.at_end.get(&block) {
                break value;
            }
        };
        self.at_start.extend(passed.into_iter().map(|block| (block, value)));
        value
    }

    /// Makes each of `places` use the variable. A place in a defining block follows the definition.
    pub fn rewrite(mut self, func: &mut Function, places: &[Use]) {
        // Adding a parameter moves edge arguments, so places are found again by user and value.
        let mut users: Vec<_> =
            places.iter().map(|&place| (func.user(place), func.used_value(place))).collect();
        users.dedup();
        for (user, old) in users {
            let new = self.value_at_end(func, func.block_of(user));
            func.map_inputs(user, |_, value| if value == old { new } else { value });
        }
        self.finish(func);
    }

    /// Removes the added parameters that turned out to merge only one value.
    pub fn finish(self, func: &mut Function) {
        remove_redundant_params(func, self.added);
    }
}

/// The one value that every edge passes to `param`, apart from `param` itself.
pub fn only_value(func: &Function, param: Value) -> Option<Value> {
    let mut values =
        func.incoming_values(param).map(|(_, value)| value).filter(|&value| value != param);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

/// Removes those of `params` that merge only one value, or do so once others are gone.
fn remove_redundant_params(func: &mut Function, mut params: Vec<Value>) {
    loop {
        let before = params.len();
        params.retain(|&param| {
            let (Some(value), Some(block)) = (only_value(func, param), func.def_block(param))
            else {
                return true;
            };
            func.replace_uses(param, value);
            func.retain_params(block, |_, other| other != param);
            false
        });
        if params.len() == before {
            return;
        }
    }
}
