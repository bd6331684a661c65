//! Per-frame logic that need not run in the page.
