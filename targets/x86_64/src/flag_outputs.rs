//! An `asm` output that is a condition of the flags becomes a register that the `asm` itself sets.
//!
//! ```text
//! asm "bt %2,%1" : "=@ccc"   =>   asm "bt %2,%1; setc %b0; movzbl %b0,%k0" : "=q"
//! ```

use passel_sdk::ir::{Function, Opcode, Type, Value, View};

pub const PREFIX: &str = "@cc";

pub fn lower(func: &mut Function) {
    let statements = func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::ASM);
    for inst in statements.collect::<Vec<_>>() {
        let View::Asm(statement) = func.view(inst) else { continue };
        let mut asm = func.inline_asm(statement.asm).clone();
        let length = asm.template.len();
        for (number, constraint) in asm.constraints.iter_mut().enumerate() {
            if let Some((_, condition)) = constraint.split_once(PREFIX) {
                let set = format!("\n\tset{condition} %b{number}\n\tmovzbl %b{number},%k{number}");
                asm.template.push_str(&set);
                *constraint = "=q".into();
            }
        }
        if asm.template.len() == length {
            continue;
        }
        let inputs: Vec<Value> = statement.inputs.to_vec();
        let types: Vec<Type> = func.results(inst).map(|result| func.ty(result)).collect();
        let new = func.before(inst).asm(asm, &inputs, &types);
        func.results(inst)
            .zip(func.results(new))
            .for_each(|(old, new)| func.replace_uses(old, new));
        func.remove_inst(inst);
    }
}
