//! What an agent is offered: the catalogs that the gate has let out, as one list, and the built-in
//! tools that reach into it. It knows no rule.

pub mod answers;
pub mod builtin;
mod catalog;
pub mod control;
pub mod found;
pub mod request;
pub mod search;
pub mod view;

pub use catalog::Catalog;
pub use view::View;
