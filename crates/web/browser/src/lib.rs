//! The extension APIs that Tabmux uses, and the differences between browsers.

pub mod action;
pub mod alarms;
mod api;
pub mod capture;
pub mod damage;
pub mod debugger;
pub mod documents;
pub mod downloads;
pub mod fetch;
pub mod locks;
pub mod network;
pub mod policy_header;
mod port;
pub mod recording;
pub mod runtime;
pub mod scripting;
pub mod session;
mod site;
mod snapshot;
mod store;
pub mod tabs;
pub mod ui;
pub mod user_scripts;
pub mod windows;

pub use api::{Error, Listener, Result, from_js};
pub use port::{OpenPort, Port, Sender};
pub use site::{normalise_url, typed_site};
pub use snapshot::Snapshot;
pub use store::{Records, Store};

/// Sends `log`'s messages to the console. Those at `debug` show there only as "Verbose".
pub fn start_logging() {
    console_log::init_with_level(log::Level::Debug).unwrap_or_default();
}
