//! The store of user events and the tools that read it, for the page SDK and the extension alike.

#[cfg(feature = "store")]
mod database;
mod event;
mod filter;
#[cfg(feature = "store")]
mod heir;
#[cfg(feature = "store")]
mod search;
#[cfg(feature = "store")]
mod store;
mod tools;

pub use event::{Entry, Event, Kind, first_id, last_id};
pub use filter::Filter;
#[cfg(feature = "store")]
pub use search::Found;
#[cfg(feature = "store")]
pub use store::{Retention, Store};
pub use tools::Tool;
