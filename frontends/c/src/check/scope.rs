//! What each name means: one table indexed by name, and a log of what inner scopes have hidden.

use crate::ast::{ExprId, GlobalId, LocalId};
use crate::names::Name;
use crate::parse::Parser;
use crate::source::Loc;
use crate::types::{Field, Record, Type, TypeKind};
use passel_sdk::target::VaListKind;

#[derive(Clone, Copy)]
pub enum Meaning {
    Local(LocalId),
    Global(GlobalId),
    /// In the table's half for tags, the tagged type.
    Typedef(Type),
    /// An enumerator.
    Constant(ExprId),
    /// Already reported as such.
    Undeclared,
}

#[derive(Clone, Copy)]
struct Binding {
    meaning: Meaning,
    depth: u32,
}

pub struct Scopes {
    /// At twice a name's index its ordinary meaning, and then its meaning as a tag.
    bindings: Vec<Option<Binding>>,
    hidden: Vec<(usize, Option<Binding>)>,
    /// Where in `hidden` each open scope starts.
    starts: Vec<usize>,
}

/// What a parameter list declared, for the function's body.
#[derive(Default)]
pub struct SavedScope(Vec<(usize, Meaning)>);

impl Scopes {
    pub fn new(names: usize) -> Scopes {
        Scopes { bindings: vec![None; 2 * names], hidden: Vec::new(), starts: Vec::new() }
    }

    pub fn depth(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn is_file_scope(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for (slot, binding) in self.hidden.drain(start..).rev() {
            self.bindings[slot] = binding;
        }
    }

    pub fn leave_and_save(&mut self) -> SavedScope {
        let declared = self.hidden[self.starts.last().copied().unwrap_or(0)..].iter();
        let saved =
            declared.filter_map(|&(slot, _)| Some((slot, self.bindings[slot]?.meaning))).collect();
        self.leave();
        SavedScope(saved)
    }

    pub fn reenter(&mut self, saved: &SavedScope) {
        self.enter();
        saved.0.iter().for_each(|&(slot, meaning)| self.bind(slot, meaning));
    }

    fn bind(&mut self, slot: usize, meaning: Meaning) {
        let binding = Binding { meaning, depth: self.depth() };
        let outer = self.bindings[slot].replace(binding);
        if !self.is_file_scope() {
            self.hidden.push((slot, outer));
        }
    }

    #[inline]
    fn lookup(&self, slot: usize, only_here: bool) -> Option<Meaning> {
        self.bindings[slot]
            .filter(|binding| !only_here || binding.depth == self.depth())
            .map(|binding| binding.meaning)
    }

    pub fn declare(&mut self, name: Name, meaning: Meaning) {
        self.bind(2 * name.index(), meaning);
    }

    pub fn declare_tag(&mut self, name: Name, ty: Type) {
        self.bind(2 * name.index() + 1, Meaning::Typedef(ty));
    }

    #[inline]
    pub fn find(&self, name: Name) -> Option<Meaning> {
        self.lookup(2 * name.index(), false)
    }

    /// In the innermost scope only.
    pub fn find_here(&self, name: Name) -> Option<Meaning> {
        self.lookup(2 * name.index(), true)
    }

    pub fn find_tag(&self, name: Name, only_here: bool) -> Option<Type> {
        if let Some(Meaning::Typedef(ty)) = self.lookup(2 * name.index() + 1, only_here) {
            Some(ty)
        } else {
            None
        }
    }
}

impl Parser<'_> {
    /// Declares a name that must be new in its scope.
    pub fn declare_unique(&mut self, name: Name, meaning: Meaning, loc: Loc) {
        if !matches!(self.scopes.find_here(name), None | Some(Meaning::Undeclared)) {
            self.report(loc, format!("redeclaration of '{}'", self.text(name)));
        }
        self.scopes.declare(name, meaning);
    }

    pub fn declare_built_in_types(&mut self) {
        let types = &mut self.unit.types;
        let abi = types.abi;
        if abi.va_list.kind != VaListKind::POINTER {
            let id = types.records.push(Record {
                tag: self.names.find(&abi.va_list.tag),
                is_defined: true,
                ..Record::default()
            });
            let mut fields = Vec::new();
            for (index, field) in abi.va_list.fields.iter().enumerate() {
                let name = self.names.find(&field.name).unwrap_or(Name::EMPTY);
                let ty = if field.ty.is_pointer() { Type::VOID_POINTER } else { Type::UINT };
                types.members_by_name.insert((id, name), index as u32);
                fields.push(Field { name, ty, width: None, align: 0, is_packed: false });
            }
            types.lay_out(id, &fields, 0, None);
            let record = types.intern(TypeKind::Record(id));
            self.va_list = if abi.va_list.kind == VaListKind::STRUCT {
                record
            } else {
                types.array(record, 1)
            };
        }
        let wide = [("__int128_t", Type::INT128), ("__uint128_t", Type::UINT128)]
            .into_iter()
            .filter(|_| abi.has_int128);
        for (name, ty) in wide.chain([("__builtin_va_list", self.va_list)]) {
            if let Some(name) = self.names.find(name) {
                self.scopes.declare(name, Meaning::Typedef(ty));
            }
        }
    }
}
