//! The extension APIs that Tabmux uses, and the differences between browsers.

pub mod action;
pub mod alarms;
mod api;
pub mod damage;
pub mod network;
pub mod outline;
pub mod policy_header;
mod port;
pub mod recording;
pub mod runtime;
pub mod scripting;
pub mod session;
mod site;
mod store;
pub mod tabs;
pub mod ui;
pub mod user_scripts;
pub mod windows;

pub use api::{Error, Listener, Result, from_js};
pub use port::{Link, Port, Sender};
pub use site::typed_site;
pub use store::{Records, Store};
