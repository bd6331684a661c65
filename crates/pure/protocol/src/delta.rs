//! A change to a keyed list.

use std::mem;

use serde::{Deserialize, Serialize};

/// A list may outgrow any one message, so a change goes in parts of about this size.
const PART_BYTES: usize = 1024 * 1024;

/// Removes, then adds or replaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delta<Key, T> {
    pub put: Vec<T>,
    pub remove: Vec<Key>,
}

impl<Key, T> Default for Delta<Key, T> {
    fn default() -> Self {
        Self { put: Vec::new(), remove: Vec::new() }
    }
}

impl<Key, T> Delta<Key, T> {
    pub fn is_empty(&self) -> bool {
        self.put.is_empty() && self.remove.is_empty()
    }

    /// Takes out the parts that must go ahead of it, and leaves the last.
    pub fn split_off_parts(&mut self, bytes: impl Fn(&T) -> usize) -> Vec<Self> {
        let (mut parts, mut size) = (Vec::new(), 0);
        for item in mem::take(&mut self.put) {
            size += bytes(&item);
            self.put.push(item);
            if size >= PART_BYTES {
                parts.push(mem::take(self));
                size = 0;
            }
        }
        parts
    }
}
