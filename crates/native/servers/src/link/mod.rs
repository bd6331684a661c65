//! Carries MCP messages to and from a server. rmcp drops what it cannot parse, which leaves a call
//! waiting, so all that a server says passes through `message` first, on every transport. What goes
//! wrong reaches rmcp as an error that holds a [`Fault`].

mod duplex;
mod envelope;
mod events;
mod fault;
mod frames;
mod http;
mod legacy_sse;
mod message;
mod stdio;
mod streamable;

pub use fault::{Cause, Fault};
pub use http::Endpoint;
pub use legacy_sse::over_legacy_sse;
pub use message::result_of;
pub use stdio::over_stdio;
pub use streamable::over_streamable_http;
