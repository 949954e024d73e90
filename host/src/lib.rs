//! Loads plugins and runs pipelines of them.
