//! Every message that passes between two Tabmux processes.
//!
//! Enums are tagged externally (`{"call": {…}}`), the one form in which serde can carry a [`Json`]
//! payload through without parsing it. Each sender has an enum of its own, so what a page, a panel
//! or the host may ask for is decided by type.

pub mod batch;
pub mod call;
pub mod catalog;
pub mod halves;
pub mod host;
mod json;
pub mod limits;
pub mod log;
pub mod mask;
pub mod origin;
pub mod page;
pub mod panel;
pub mod provider;
pub mod recording;
pub mod replay;
pub mod script;
pub mod sdk;
pub mod server;
pub mod site;
pub mod socket;
pub mod stored;
pub mod surrogates;
pub mod tool;

pub use json::Json;

/// Milliseconds since the Unix epoch, as `Date.now()` gives them.
pub type Timestamp = f64;

/// The release of this build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
