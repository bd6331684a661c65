//! Every message that passes between two Tabmux processes.
//!
//! Enums are tagged externally (`{"call": {…}}`), the one form in which serde can carry a [`Json`]
//! payload through without parsing it. Each sender has an enum of its own, so what a page, a panel
//! or the host may ask for is decided by type.

pub mod batch;
pub mod call;
pub mod catalog;
pub mod chat;
pub mod control;
mod delta;
pub mod file;
pub mod halves;
pub mod host;
mod ids;
mod json;
pub mod lanes;
pub mod lesson;
pub mod limits;
pub mod log;
pub mod mask;
pub mod origin;
pub mod page;
pub mod panel;
pub mod provider;
pub mod question;
pub mod recipe;
pub mod recording;
pub mod replay;
mod scope;
pub mod script;
pub mod sdk;
pub mod server;
mod shape;
pub mod site;
pub mod socket;
pub mod stack;
pub mod step;
pub mod stored;
pub mod surrogates;
pub mod text;
pub mod tool;
pub mod wildcard;

pub use delta::Delta;
pub use ids::{
    CallId, DocumentId, QuestionId, RequestId, ScriptId, ServerKey, TabHandle, TabId, WindowId,
};
pub use json::{Json, rename_reserved_key};
pub use origin::Origin;
pub use scope::Scope;
pub use shape::Shape;

/// Milliseconds since the Unix epoch, as `Date.now()` gives them.
pub type Timestamp = f64;

/// The release of this build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
