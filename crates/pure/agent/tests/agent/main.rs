//! The agent, driven as the side panel drives it.

mod calls;
mod context;
mod failures;
mod fates;
mod formats;
mod images;
mod profiles;
mod properties;
mod providers;
mod reading;
mod responses;
mod rig;
mod schemas;
mod stored;
mod untrusted;
