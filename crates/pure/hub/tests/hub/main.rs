//! The hub from outside: events in, effects out.

mod any_order;
mod authors;
mod calls;
mod load;
mod names;
mod no_control;
mod no_leaks;
mod pins;
mod questions;
mod recipes;
mod rig;
mod rules;
mod scripts;
mod stale_news;
