//! The page SDK's worker.
//!
//! [`machine::Machine`] decides everything, with no I/O or clock of its own; [`shell`] feeds it
//! what happens in the browser and performs its effects.

mod calls;
mod machine;
mod mcp;
mod messages;
mod proxy;
mod shell;
mod spares;
mod tabs;
mod tool;
mod turn;
