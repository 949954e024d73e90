//! Passes that reorder a loop's work, so that the vectorizer can take some of it.
//!
//! Both cut the loop into *strips* of consecutive iterations, and its body into *stages*. A strip
//! runs each stage in a small loop of its own, and values go between stages in stack buffers.

mod distribute;
mod driver;
mod footprint;
mod interchange;
mod source;
mod stage;
mod strips;

passel_sdk::export_plugin! { passes: [interchange::PASS, distribute::PASS] }
