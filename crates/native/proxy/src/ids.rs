//! The names under which users, proxies and their messages are known. None is text from outside.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// A digest of a `sub` and of whoever vouches for it, so that sites which share a bus share no user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct User(pub u128);

/// One proxy during one connection to the bus. What was addressed to it is void after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProxyId(pub u64);

impl ProxyId {
    pub fn random() -> Self {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        Self(high ^ low)
    }
}

/// A digest of a client's session label and request id.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RequestKey(pub u128);

pub fn digest(parts: &[&[u8]]) -> u128 {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    hash.finalize()[..16].iter().fold(0, |digest, byte| digest << 8 | u128::from(*byte))
}

/// Higher than any before it in this process, and never 0.
pub fn serial() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(1);
    LAST.fetch_add(1, Ordering::Relaxed)
}
