//! The hub from outside: events in, effects out.

mod any_order;
mod calls;
mod names;
mod pins;
mod rig;
mod rules;
mod stale_news;
