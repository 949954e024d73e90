//! Copies a callee into the place of a call.

use passel_sdk::abi_stable::std_types::RSome;
use passel_sdk::analysis::{MemoryRef, Root, escapes, root_of};
use passel_sdk::ir::{
    Access, AliasTag, Block, Copier, Flags, Function, Immediate, Inst, Opcode, ParamFlags,
    Template, Value, View,
};
use rustc_hash::FxHashMap;

/// Hands out `restrict` scope numbers that a function does not use yet.
#[derive(Default)]
pub struct Scopes {
    last: Option<u16>,
}

impl Scopes {
    /// Looks at the caller's own, before anything is copied into it.
    fn start(&mut self, func: &Function) {
        let declared = |inst| match func.opcode(inst) {
            Opcode::RESTRICT_SCOPE => func.template(inst).immediate as u16,
            _ => func.access(inst).tag.scope,
        };
        self.last.get_or_insert_with(|| func.all_insts().map(declared).max().unwrap_or(0));
    }

    /// 0, which promises nothing, once the numbers run out.
    fn fresh(&mut self) -> u16 {
        let next = self.last.and_then(|last| last.checked_add(1));
        next.inspect(|&next| self.last = Some(next)).unwrap_or(0)
    }
}

pub fn inline(caller: &mut Function, call: Inst, callee: &Function, scopes: &mut Scopes) {
    scopes.start(caller);
    let (before, arguments) = (caller.block_of(call), caller.operands(call)[1..].to_vec());
    let after = caller.split_block(caller.next_inst(call).expect("a terminator follows a call"));
    for result in caller.results(call) {
        let param = caller.add_param(after, caller.ty(result));
        caller.replace_uses(result, param);
    }
    let blocks = callee.reverse_postorder();
    let mut copier = Copier::from_other(callee);
    copier.copy_blocks(caller, &blocks, before);

    let mut b = caller.before(call);
    let mut passed: Vec<Value> = Vec::new();
    for (param, argument) in callee.signature.params.iter().zip(arguments) {
        passed.push(match &param.aggregate {
            RSome(aggregate) if !param.flags.contains(ParamFlags::RESULT) => {
                let slot = b.add_slot(aggregate.size, aggregate.align);
                let (own, size) = (b.slot_address(slot), b.offset(aggregate.size as i64));
                b.memcpy(own, argument, size, Access::default());
                own
            }
            _ => argument,
        });
    }
    let pointer = b.pointer_type();
    let stack = callee
        .all_insts()
        .any(|inst| callee.opcode(inst) == Opcode::ALLOCA)
        .then(|| b.stack_save(pointer));
    let own_scope = if has_restrict(callee) { scopes.fresh() } else { 0 };
    if own_scope != 0 {
        b.restrict_scope(own_scope);
    }
    let entering = b.jump(copier.block(callee.entry()), &passed);
    caller.remove_inst(call);

    let mut renumbering = Renumbering { callee, own_scope, scopes, inner: FxHashMap::default() };
    for block in blocks {
        let copy = copier.block(block);
        let pairs: Vec<(Inst, Inst)> = callee.body(block).zip(caller.body(copy)).collect();
        for (original, inst) in pairs {
            caller.set_template(inst, renumbering.template(original, caller.template(inst)));
        }
        return_to(caller, copy, after);
    }
    if let Some(stack) = stack {
        caller.at_start(after).stack_restore(stack);
    }
    // Even if nothing is simplified afterwards, a constant argument reaches an `asm` that needs it.
    caller.merge_along(caller.edges(entering).next().expect("a jump has an edge"));
}

fn return_to(caller: &mut Function, block: Block, after: Block) {
    let terminator = caller.terminator(block);
    if let View::Return(ret) = caller.view(terminator) {
        let values = ret.values.to_vec();
        caller.before(terminator).jump(after, &values);
        caller.remove_inst(terminator);
    }
}

/// Whether a scope is worth its marker: only a callee with several blocks can hold a loop.
fn has_restrict(callee: &Function) -> bool {
    callee.block_count() > 1
        && callee.signature.params.iter().any(|param| param.flags.contains(ParamFlags::RESTRICT))
}

/// Turns the callee's `restrict` parameters and scopes into scopes of the caller.
struct Renumbering<'a> {
    callee: &'a Function,
    own_scope: u16,
    scopes: &'a mut Scopes,
    inner: FxHashMap<u16, u16>,
}

impl Renumbering<'_> {
    fn template(&mut self, original: Inst, mut template: Template) -> Template {
        template.flags = template.flags.without(Flags::TAIL);
        let tag = template.access.tag;
        if template.opcode == Opcode::RESTRICT_SCOPE {
            template.immediate = u32::from(self.inner_scope(template.immediate as u16)).encode();
        } else if tag.scope != 0 {
            template.access.tag.scope = self.inner_scope(tag.scope);
        } else if let Some(base) = self.base(original).filter(|_| self.own_scope != 0) {
            template.access.tag = AliasTag { scope: self.own_scope, base, ..tag };
        }
        template
    }

    fn inner_scope(&mut self, scope: u16) -> u16 {
        *self.inner.entry(scope).or_insert_with(|| self.scopes.fresh())
    }

    /// The restricted parameter that an access is based on, from 1; 0 if certainly none.
    fn base(&self, inst: Inst) -> Option<u16> {
        let callee = self.callee;
        let memory = MemoryRef::read_by(callee, inst)
            .xor(MemoryRef::written_by(callee, inst))
            .filter(|_| self.own_scope != 0)?;
        let is_restricted = |position: usize| {
            callee.signature.params[position].flags.contains(ParamFlags::RESTRICT)
        };
        match root_of(callee, memory.address) {
            Root::Param(position) if is_restricted(position) => u16::try_from(position + 1).ok(),
            Root::Param(_) | Root::Slot(_) | Root::Symbol(_) => Some(0),
            Root::Opaque(_) => {
                let mut params = callee.params(callee.entry()).iter().enumerate();
                params
                    .all(|(position, &param)| !is_restricted(position) || !escapes(callee, param))
                    .then_some(0)
            }
            Root::Unknown => None,
        }
    }
}
