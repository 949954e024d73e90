//! Removes a computation that an earlier one in its block has already done.
//!
//! ```text
//! before              after
//! a = mul x, y        a = mul x, y
//! b = mul x, y        c = add a, a
//! c = add a, b
//! ```
//!
//! Legal for an instruction without effects, whose result depends on its operands alone.

use std::collections::HashMap;

use passel_sdk::ir::{Effects, Function};
use passel_sdk::plugin::{Context, Pass};

passel_sdk::export_plugin! {
    passes: [Pass::function("my-gvn", "Removes repeated work within each block", run)],
}

fn run(cx: &mut Context, func: &mut Function) {
    for block in func.reverse_postorder() {
        let mut known = HashMap::new();
        for inst in func.body(block).collect::<Vec<_>>() {
            if func.effects(inst) != Effects::NONE || func.results(inst).len() != 1 {
                continue;
            }
            let result = func.result(inst);
            let key = (func.template(inst), func.ty(result), func.operands(inst).to_vec());
            let first = *known.entry(key).or_insert(result);
            if first != result {
                cx.applied(
                    func.location(inst),
                    format_args!("`{}` was done before", func.opcode(inst)),
                );
                func.replace_inst(inst, first);
            }
        }
    }
}
