//! Bounds the connections that have shown no token yet. When there are too many the oldest goes,
//! so idle strangers cannot keep out a user, whose token follows at once.

use std::{
    collections::BTreeMap,
    future,
    sync::{Arc, Mutex},
};

use tokio::sync::watch;

type Places = Arc<Mutex<BTreeMap<u64, watch::Sender<bool>>>>;

pub struct UnverifiedSlots {
    places: Places,
    capacity: usize,
    arrivals: u64,
}

impl UnverifiedSlots {
    pub fn new(capacity: usize) -> Self {
        Self { places: Places::default(), capacity, arrivals: 0 }
    }

    pub fn admit(&mut self) -> UnverifiedSlot {
        self.arrivals += 1;
        let (evict, evicted) = watch::channel(false);
        let mut places = self.places.lock().expect("no holder panics");
        places.insert(self.arrivals, evict);
        if places.len() > self.capacity
            && let Some((_, oldest)) = places.pop_first()
        {
            oldest.send_replace(true);
        }
        UnverifiedSlot(Arc::new(Place {
            number: self.arrivals,
            places: self.places.clone(),
            evicted,
        }))
    }
}

struct Place {
    number: u64,
    places: Places,
    evicted: watch::Receiver<bool>,
}

impl Place {
    fn vacate(&self) {
        self.places.lock().expect("no holder panics").remove(&self.number);
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.vacate();
    }
}

/// A connection's place among them.
#[derive(Clone)]
pub struct UnverifiedSlot(Arc<Place>);

impl UnverifiedSlot {
    pub fn release(&self) {
        self.0.vacate();
    }

    /// Runs `work`, and drops it if the place is taken away first.
    pub async fn guard(&self, work: impl Future) {
        let evicted = async {
            if self.0.evicted.clone().wait_for(|evicted| *evicted).await.is_err() {
                future::pending().await
            }
        };
        tokio::select! {
            _ = work => {}
            () = evicted => {}
        }
    }
}
