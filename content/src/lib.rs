//! Per-frame logic that need not run in the page: a state machine with no I/O, which stands
//! between one port and the hub.

mod frame;
mod server;
mod tools;

pub use frame::{Frame, Step};
