//! One module a view.

pub mod ask;
pub mod calls;
pub mod chat;
pub mod control;
pub mod damage;
pub mod problems;
pub mod recipes;
pub mod recording;
pub mod scripts;
pub mod servers;
pub mod settings;
pub mod sites;
pub mod tools;
