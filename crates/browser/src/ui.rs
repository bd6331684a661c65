//! What only the extension's own pages need.
