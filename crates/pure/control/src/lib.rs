//! Page control: reading a page and working it, as a [`Run`] that asks for one thing at a time.
//! It knows no rule. It sees only the frames that the hub shows it.

mod act;
pub mod diff;
pub mod journal;
mod keys;
mod locate;
pub mod markdown;
pub mod outline;
pub mod part;
pub mod plan;
mod read;
pub mod recipe;
mod run;
mod screenshot;
mod settle;
mod snapshot;
mod steps;
mod tab;
pub mod target;
pub mod words;
mod world;

pub use read::{Mode, Reading};
pub use run::{Progress, Report, Run, Task, Trace, Turn};
pub use world::*;
