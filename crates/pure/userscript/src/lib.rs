//! Userscripts as text: what a header says, where a script runs, what it may reach, and the
//! program that is injected for it. Nothing here knows a browser.

mod connect;
mod grant;
mod header;
mod library;
mod passes;
mod pattern;
pub mod program;
mod scope;
mod script;
pub mod version;

pub use connect::Connects;
pub use grant::Grants;
pub use header::{clean, fingerprint, version_in};
pub use library::Library;
pub use passes::Passes;
pub use scope::Scope;
pub use script::{RunAt, Script};
