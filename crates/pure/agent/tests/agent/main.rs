//! The agent, driven as the side panel drives it.

mod calls;
mod failures;
mod formats;
mod properties;
mod rig;
