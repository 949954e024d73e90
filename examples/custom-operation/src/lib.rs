//! Two passes that share an operation of their own. `find-clamps` makes it, the standard passes
//! between them move and merge it as they would any pure instruction, and `lower-clamps` expands it.
//!
//! ```text
//! before and after            in between
//! a = smax x, low             b = custom x, low, high : "example.clamp"
//! b = smin a, high
//! ```

use passel_sdk::ir::{Effects, Function, View};
use passel_sdk::plugin::{Context, Pass, Property};

const CLAMP: &str = "example.clamp";

/// Lets the host refuse a pipeline that has the two passes in the wrong order.
const HAS_CLAMPS: Property = Property::new("example.clamps");

passel_sdk::export_plugin! {
    passes: [
        Pass::function("find-clamps", "Joins a maximum and a minimum", find).provides(&[HAS_CLAMPS]),
        Pass::function("lower-clamps", "Takes them apart again", lower)
            .requires(&[HAS_CLAMPS])
            .breaks(&[HAS_CLAMPS]),
    ],
}

fn find(cx: &mut Context, func: &mut Function) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        let View::Smin(outer) = func.view(inst) else { continue };
        let View::Smax(inner) = func.view_of(outer.lhs) else { continue };
        cx.applied(func.location(inst), "found a clamp");
        let (operation, ty) = (func.declare_operation(CLAMP, Effects::NONE), func.ty(outer.lhs));
        let clamp = func.before(inst).custom(operation, &[inner.lhs, inner.rhs, outer.rhs], &[ty]);
        func.replace_inst(inst, func.result(clamp));
        func.remove_if_dead(outer.lhs);
    }
}

fn lower(_: &mut Context, func: &mut Function) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        if let View::Custom(custom) = func.view(inst)
            && func.operation(custom.operation).name == CLAMP
            && let &[value, low, high] = custom.inputs
        {
            let mut builder = func.before(inst);
            let raised = builder.smax(value, low);
            let clamped = builder.smin(raised, high);
            func.replace_inst(inst, clamped);
        }
    }
}
