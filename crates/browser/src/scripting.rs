//! Runs the content scripts in tabs that were open before the extension was.
