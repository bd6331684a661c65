//! Registers Tabmux with browsers and MCP clients.
//!
//! Each command is a `clap::Args` with a `run` that prints for the user.

mod browser;
mod connect;
mod extension;
mod files;
mod install;
mod lasting;
mod places;
mod registration;
#[cfg(windows)]
mod registry;
mod walkthrough;

pub use browser::find_chromium;
pub use connect::Connect;
pub use extension::chrome_extension;
pub use install::{Install, Uninstall};
pub use registration::{Registration, RegistrationState, register_in_profile, registrations};
pub use walkthrough::{Installed, Walkthrough};

/// Follows from the `key` in `manifest.json`.
pub const CHROME_EXTENSION_ID: &str = "dbcbcaikjcdaonjekpheflnnpmciifje";
pub const FIREFOX_ADDON_ID: &str = "tabmux@tabmux.dev";
