//! What a passel plugin compiles against.
