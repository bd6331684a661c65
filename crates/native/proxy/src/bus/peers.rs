//! The other proxies that this one relies on. Only they are pinged, and only while they are quiet.

use std::{collections::HashMap, time::Duration};

use crate::ids::ProxyId;

pub const TICK: Duration = Duration::from_millis(500);
/// Silence is counted in ticks, so that a proxy which has stalled itself does not blame the others.
const SILENT_TICKS: u32 = 7;
const GONE_TICKS: u32 = 120;
/// An asker waits at least this long after it last heard a proxy. A question that is older by then
/// may have been given up, and must not run.
pub const QUESTION_LIFE: Duration = TICK.saturating_mul(SILENT_TICKS - 1);

#[derive(Default)]
struct Peer {
    clock: u64,
    quiet_ticks: u32,
}

#[derive(Debug, PartialEq)]
pub enum Due {
    Ping,
    Silent,
    Gone,
}

#[derive(Default)]
pub struct Peers(HashMap<ProxyId, Peer>);

impl Peers {
    pub fn rely_on(&mut self, proxy: ProxyId) {
        self.0.entry(proxy).or_default();
    }

    /// Says whether it was silent until now.
    pub fn heard(&mut self, proxy: ProxyId, clock: u64) -> bool {
        self.0.get_mut(&proxy).is_some_and(|peer| {
            peer.clock = peer.clock.max(clock);
            std::mem::take(&mut peer.quiet_ticks) >= SILENT_TICKS
        })
    }

    /// As last heard, unless it has gone or is silent.
    pub fn clock(&self, proxy: ProxyId) -> Option<u64> {
        self.0.get(&proxy).filter(|peer| peer.quiet_ticks < SILENT_TICKS).map(|peer| peer.clock)
    }

    pub fn tick(&mut self) -> Vec<(ProxyId, Due)> {
        let due = |(proxy, peer): (&ProxyId, &mut Peer)| {
            peer.quiet_ticks += 1;
            match peer.quiet_ticks {
                1 => None,
                SILENT_TICKS => Some((*proxy, Due::Silent)),
                GONE_TICKS.. => Some((*proxy, Due::Gone)),
                _ => Some((*proxy, Due::Ping)),
            }
        };
        self.0.iter_mut().filter_map(due).collect()
    }

    /// Says whether it was there.
    pub fn remove(&mut self, proxy: ProxyId) -> bool {
        self.0.remove(&proxy).is_some()
    }

    /// A silent one stays until it returns or is gone, since the switchboard must hear of either.
    pub fn retain(&mut self, is_needed: impl Fn(ProxyId) -> bool) {
        self.0.retain(|proxy, peer| is_needed(*proxy) || peer.quiet_ticks >= SILENT_TICKS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_peer_is_not_pinged_and_a_quiet_one_is_given_up_by_stages() {
        let (mut peers, proxy) = (Peers::default(), ProxyId(1));
        peers.rely_on(proxy);
        for clock in 0..9 {
            assert_eq!((peers.heard(proxy, clock), peers.tick()), (false, vec![]));
        }
        let mut stages: Vec<_> =
            (1..GONE_TICKS).flat_map(|_| peers.tick()).map(|it| it.1).collect();
        stages.dedup();
        assert_eq!(stages, [Due::Ping, Due::Silent, Due::Ping, Due::Gone]);
        assert_eq!(
            (peers.clock(proxy), peers.heard(proxy, 9), peers.clock(proxy)),
            (None, true, Some(9))
        );
    }
}
