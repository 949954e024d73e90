//! Decides whether one call should be inlined.

use passel_sdk::ir::{
    Attributes, Declarations, Function, Inst, Interface, Note, Opcode, Subject, SymbolKind, Value,
    ValueDef, View,
};

/// A frame that grows by more than this could overflow a deep recursion's stack.
const LARGEST_FRAME: u64 = 1024;

pub struct Limits {
    pub threshold: u32,
    pub always_only: bool,
    pub largest_caller: u32,
}

pub struct Site<'f> {
    pub caller: &'f Function,
    pub call: Inst,
    /// How often the call runs for each call of the caller.
    pub frequency: f32,
    /// Whether the callee has no other use, and so will be removed.
    pub is_last: bool,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Rejection {
    #[error("it is marked noinline")]
    Forbidden,
    #[error("another definition may replace it")]
    Replaceable,
    #[error("the call does not match its signature")]
    Mismatch,
    #[error("it uses {0}")]
    Uses(&'static str),
    #[error("it is compiled with other options than its caller")]
    OtherOptions,
    #[error("it is large, and has other uses")]
    Large,
    #[error("its frame is large")]
    LargeFrame,
    #[error("its caller is large already")]
    LargeCaller,
    #[error("it would add {growth} instructions, and this call is worth {worth}")]
    TooLarge { growth: u32, worth: u32 },
}

/// What is known of a finished function, whoever calls it.
#[derive(Clone)]
pub struct Summary {
    size: u32,
    frame: u64,
    obstacle: Option<&'static str>,
    has_alloca: bool,
    /// For each parameter, the instructions saved if it is a constant, and if it is a slot's address.
    savings: Vec<[u32; 2]>,
}

/// Roughly how many machine instructions `inst` becomes.
fn size(func: &Function, inst: Inst) -> u32 {
    match func.view(inst) {
        View::Call(call) => 2 + call.arguments.len() as u32,
        View::Switch(_) => 3 + func.edges(inst).len() as u32 / 2,
        View::Memcpy(_) | View::Memmove(_) | View::Memset(_) => 4,
        View::PtrAdd(add) => u32::from(!func.is_constant(add.offset)),
        View::Jump(_) | View::Return(_) | View::Unreachable(_) | View::RestrictScope(_) => 0,
        View::Trunc(_) | View::Zext(_) | View::PtrToInt(_) | View::IntToPtr(_) => 0,
        _ => 1,
    }
}

impl Summary {
    pub fn of(declarations: &Declarations, func: &Function) -> Summary {
        let obstacle = |inst| match func.opcode(inst) {
            Opcode::VA_START => Some("variable arguments"),
            Opcode::INDIRECT_JUMP => Some("a computed goto"),
            Opcode::RETURN_ADDRESS => Some("its own return address"),
            _ => func
                .callee(inst)
                .filter(|&f| declarations[f].has(Attributes::RETURNS_TWICE))
                .map(|_| "`setjmp`"),
        };
        let has_label = func
            .constants()
            .filter_map(|v| func.const_symbol(v))
            .any(|s| declarations[s].kind == SymbolKind::Label);
        Summary {
            size: func.all_insts().map(|inst| size(func, inst)).sum(),
            frame: func.slots().values().iter().map(|slot| slot.size).sum(),
            obstacle: func
                .all_insts()
                .find_map(obstacle)
                .or(has_label.then_some("the address of a label")),
            has_alloca: func.all_insts().any(|inst| func.opcode(inst) == Opcode::ALLOCA),
            savings: func
                .params(func.entry())
                .iter()
                .map(|&param| [if_constant(func, param, 3), if_slot(func, param)])
                .collect(),
        }
    }
}

fn if_constant(func: &Function, value: Value, depth: u32) -> u32 {
    let saved = |user: Inst| match func.view(user) {
        View::Call(call) if call.callee == value => 12,
        View::Sdiv(op) | View::Udiv(op) | View::Srem(op) | View::Urem(op) if op.rhs == value => 4,
        View::Memcpy(copy) if copy.size == value => 3,
        View::Branch(_) | View::Switch(_) if func.operands(user) == [value] => {
            let own =
                func.successors(func.block_of(user)).filter(|&next| func.incoming_count(next) == 1);
            let sizes: Vec<u32> =
                own.map(|next| func.insts(next).map(|inst| size(func, inst)).sum()).collect();
            2 + sizes.iter().sum::<u32>() - sizes.iter().max().map_or(0, |largest| largest / 2)
        }
        _ if func.opcode(user).is_lanewise()
            && depth > 0
            && func.operands(user).iter().all(|&v| v == value || func.is_constant(v)) =>
        {
            1 + if_constant(func, func.result(user), depth - 1)
        }
        _ => 0,
    };
    func.users(value).take(16).map(saved).sum()
}

fn if_slot(func: &Function, pointer: Value) -> u32 {
    let saved = |user: Inst| match func.view(user) {
        View::Load(_) | View::Store(_) => 1,
        View::PtrAdd(add) if func.is_constant(add.offset) => {
            func.use_count(func.result(user)) as u32
        }
        _ => 0,
    };
    func.users(pointer).map(saved).sum()
}

fn target_options(func: &Function) -> impl Iterator<Item = &str> {
    func.note(Subject::FUNCTION, Note::TARGET).into_iter().flat_map(|text| text.split(','))
}

/// Whether the callee's body means the same in the processor state of its caller's.
fn can_share_state(caller: &Function, callee: &Function) -> bool {
    let (outer, inner) = (caller.signature.interface, callee.signature.interface);
    let sees_mode = |inst| match callee.view(inst) {
        View::Call(call) => callee.call_signature(call.signature).interface != Interface::NONE,
        _ => matches!(callee.opcode(inst), Opcode::ASM | Opcode::VSCALE),
    };
    let suits_mode = inner.body_mode() == outer.body_mode()
        || inner.body_mode() == Interface::STREAMING_COMPATIBLE
        || inner.body_mode() == Interface::NONE && !callee.all_insts().any(sees_mode);
    suits_mode && !inner.contains(Interface::NEW_ZA) && (outer.has_za() || !inner.has_za())
}

pub fn judge(
    declarations: &Declarations,
    limits: &Limits,
    site: &Site,
    callee: &Function,
    summary: &Summary,
) -> Result<(), Rejection> {
    let (caller, data) = (site.caller, &declarations[callee.symbol]);
    let View::Call(call) = caller.view(site.call) else { return Err(Rejection::Mismatch) };
    let has_option = |option| target_options(caller).any(|own| own == option);
    if data.attributes.intersects(Attributes::NOINLINE | Attributes::OPAQUE) {
        return Err(Rejection::Forbidden);
    } else if !data.is_final() {
        return Err(Rejection::Replaceable);
    } else if !super::signatures_agree(caller.call_signature(call.signature), &callee.signature) {
        return Err(Rejection::Mismatch);
    } else if let Some(obstacle) = summary.obstacle {
        return Err(Rejection::Uses(obstacle));
    } else if !can_share_state(caller, callee) {
        return Err(Rejection::Uses("another streaming mode or ZA"));
    } else if data.has(Attributes::STRICT_FLOAT)
        && !declarations[caller.symbol].has(Attributes::STRICT_FLOAT)
        || !target_options(callee).all(has_option) && !data.has(Attributes::ALWAYS_INLINE)
    {
        return Err(Rejection::OtherOptions);
    } else if data.has(Attributes::ALWAYS_INLINE) {
        return Ok(());
    } else if limits.always_only {
        return Err(Rejection::Forbidden);
    } else if summary.has_alloca {
        return Err(Rejection::Uses("`alloca`"));
    } else if summary.frame > LARGEST_FRAME {
        return Err(Rejection::LargeFrame);
    }

    let saving = |(&argument, savings): (&Value, &[u32; 2])| match caller
        .def(passel_sdk::analysis::decompose(caller, argument).0)
    {
        ValueDef::Slot(_) => savings[1],
        _ if caller.is_constant(argument) => savings[0],
        _ => 0,
    };
    let saved: u32 = call.arguments.iter().zip(&summary.savings).map(saving).sum();
    let growth =
        summary.size.saturating_sub(size(caller, site.call) + saved.min(summary.size * 3 / 4));
    let is_cold = site.frequency < 0.01
        || data.attributes.intersects(Attributes::COLD | Attributes::NORETURN);
    let worth = match limits.threshold {
        _ if site.is_last && !data.has(Attributes::COLD) => limits.largest_caller / 4,
        threshold if is_cold => threshold / 8,
        threshold => {
            let doublings =
                u32::from(data.has(Attributes::INLINE_HINT)) + u32::from(site.frequency >= 4.0);
            (threshold << doublings) / if site.frequency < 0.2 { 2 } else { 1 }
        }
    };
    if growth > worth {
        Err(Rejection::TooLarge { growth, worth })
    } else if growth > limits.threshold / 8 && caller.inst_count() > limits.largest_caller as usize
    {
        Err(Rejection::LargeCaller)
    } else {
        Ok(())
    }
}
