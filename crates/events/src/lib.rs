//! The store of user events and the tools that read it.
