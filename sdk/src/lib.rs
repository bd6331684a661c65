//! The page SDK's worker.
