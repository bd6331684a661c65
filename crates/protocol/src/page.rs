//! Between the service worker and a frame's relay.

pub const PORT_NAME: &str = "page";
