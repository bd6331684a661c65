//! Registers the event tracker on the sites that are being recorded.
