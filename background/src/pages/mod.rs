//! The ports of frames.

use tabmux_browser::Port;
use tabmux_protocol::panel::{TabAccess, TabId};

/// A port named [`tabmux_protocol::page::PORT_NAME`].
pub fn accept(_port: Port) {}

/// The extension was installed, updated or reloaded, or was given more site access.
pub async fn join_open_tabs() {}

/// Brings the tab in if it can. Also called for a click on the toolbar button.
pub async fn check_tab(_tab: TabId) -> TabAccess {
    TabAccess::Ready
}
