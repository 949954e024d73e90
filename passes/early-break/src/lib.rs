//! Prepares a loop that can leave early, by `break`, `goto`, `return` or a call that never returns.
//!
//!     before                             after
//!     x = load a + i                     x = speculative_load a + i
//!     store b + i, x                     branch x == k, leave(i, x), rest
//!     branch x == k, out, rest           rest:        store b + i, x
//!                                        leave(j, y): store b + j, y
//!                                                     jump out
//!
//! A vector loop tests a whole group of iterations before it commits any of them, so stores sink
//! below the last early exit, in order, and are repeated on the exits that they passed. That is legal
//! when no load that they pass reads what they write; the guard checks this if nothing proves it.
//!
//! The loads that decide the exits will run ahead of the scalar loop. Those known to stay within
//! their objects remain plain. The rest become speculative, and the vector loop keeps each of them
//! within a page that the scalar loop is certain to read.

use passel_sdk::ir::{Function, Inst, Opcode, Template};
use passel_sdk::plugin::{Context, Pass};
use passel_sdk_vector::{Body, Checks, Stream, for_each_candidate};

const PASS: Pass = Pass::function(
    "early-break",
    "Sinks stores below early exits, and marks the loads above them",
    run,
);

passel_sdk::export_plugin! { passes: [PASS] }

fn run(cx: &mut Context, func: &mut Function) {
    for_each_candidate(cx, func, |func, candidate| {
        let body = Body::of(func, candidate)?;
        let Some(last) = body.early_exits().next_back() else { return Ok(()) };
        let above = || body.streams.iter().filter(|stream| stream.position < last.position);
        let stores: Vec<&Stream> = above().filter(|stream| stream.is_store()).collect();
        let (aliasing, mut checks) =
            (cx.analyses().aliasing(cx.declarations(), func), Checks::default());
        for store in &stores {
            for load in above().filter(|other| !other.is_store() && other.position > store.position)
            {
                checks.delay(func, &body, &aliasing, store, load, true)?;
            }
        }
        checks.assume(func, &body)?;
        candidate.keeping_notes(func, |func| {
            mark_loads(cx, func, &body);
            sink(func, &body, &stores, last.position);
        });
        Ok(())
    });
}

fn mark_loads(cx: &Context, func: &mut Function, body: &Body) {
    let decisive = body.exit_slice(func);
    for stream in &body.streams {
        let moves = func.opcode(stream.inst) == Opcode::LOAD
            && stream.affine().is_some_and(|affine| affine.step != 0);
        if moves
            && decisive.contains(func.result(stream.inst))
            && !stream.is_always_readable(cx.declarations(), func, body)
        {
            func.set_template(
                stream.inst,
                Template { opcode: Opcode::SPECULATIVE_LOAD, ..func.template(stream.inst) },
            );
        }
    }
}

fn sink(func: &mut Function, body: &Body, stores: &[&Stream], last: usize) {
    if stores.is_empty() {
        return;
    }
    for exit in body.exits.iter().filter(|exit| exit.position <= last) {
        let passed: Vec<Inst> = stores
            .iter()
            .filter(|store| store.position < exit.position)
            .map(|store| store.inst)
            .collect();
        if !passed.is_empty() {
            body.repeat_on_exit(func, exit.edge, &passed);
        }
    }
    let stays = func
        .edges(body.insts[last])
        .find(|&edge| body.candidate.contains(func.target(edge)))
        .expect("an exit has a way on");
    let below =
        if stays == body.inductions.back { func.split_edge(stays) } else { func.target(stays) };
    let place = func.first_inst(below).expect("every block has a terminator");
    stores.iter().for_each(|store| func.move_before(store.inst, place));
}
