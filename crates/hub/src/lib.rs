//! Registry, naming, policy and routing, as a state machine with no I/O.
