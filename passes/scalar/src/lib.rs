//! The routine passes that work within a function and know nothing of loops.

mod combine;
mod dce;
mod dse;
mod expand_division;
mod expand_selects;
mod gvn;
mod jump_threading;
mod simplify_cfg;
mod sink;
mod sroa;
mod tail_calls;

passel_sdk::export_plugin! {
    passes: [
        sroa::PASS, combine::PASS, simplify_cfg::PASS, dce::PASS, gvn::PASS, dse::PASS,
        jump_threading::PASS, sink::PASS, tail_calls::PASS, expand_division::PASS, expand_selects::PASS,
    ]
}
