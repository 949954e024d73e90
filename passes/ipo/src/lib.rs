//! The passes that look across functions.

mod attributes;
mod call_graph;
mod constant_arguments;
mod globals;
mod inline;

passel_sdk::export_plugin! { passes: [inline::PASS, globals::PASS, constant_arguments::PASS] }
