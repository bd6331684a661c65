//! Between a native host and the `tabmux` commands attached to its socket.
