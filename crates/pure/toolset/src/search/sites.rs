//! Which sites a request points to, and what each of its terms is worth within each.

use tabmux_protocol::Origin;

use super::{query::Term, site_name::SiteName};

/// More than any two words of a tool.
const NAMED: f32 = 9.0;
/// For a word that one site alone uses, such as its product's name.
const HINTED: f32 = 2.0;
/// A name is the less likely to be meant as one, the more other sites use it as a word.
const DOUBT_A_STRANGER: f32 = 0.15;

/// How many of a site's tools have a term.
#[derive(Clone, Copy, Default)]
pub struct Holders {
    pub in_any_form: f32,
    pub as_written: f32,
}

pub struct Site {
    name: SiteName,
    pub tools: f32,
    /// For each term.
    pub holders: Vec<Holders>,
}

impl Site {
    pub fn new(origin: &Origin, terms: usize) -> Self {
        Self { name: SiteName::of(origin), tools: 0.0, holders: vec![Holders::default(); terms] }
    }
}

#[derive(Clone, Default)]
pub struct Weights {
    /// Each tool of the site gets this.
    pub preference: f32,
    pub is_named: bool,
    pub of_terms: Vec<f32>,
}

pub fn weigh(terms: &[Term], sites: &[Site]) -> Vec<Weights> {
    let sum = |of: &dyn Fn(&Site) -> f32| sites.iter().map(of).sum::<f32>();
    let tools = sum(&|site| site.tools);
    let mut weights = vec![Weights::default(); sites.len()];
    for (at, term) in terms.iter().enumerate() {
        let overall = rarity(sum(&|site| site.holders[at].in_any_form), tools);
        let users = sum(&|site| site.holders[at].as_written.min(1.0));
        let namesakes = sum(&|site| site.name.likeness(&term.word).ceil());
        for (site, weights) in sites.iter().zip(&mut weights) {
            let Holders { in_any_form, as_written } = site.holders[at];
            let strangers = (users - as_written.min(1.0) - (namesakes - 1.0).max(0.0)).max(0.0);
            let naming = site.name.likeness(&term.word) / (1.0 + DOUBT_A_STRANGER * strangers);
            let hinting = as_written / (as_written + 1.0) / (1.0 + strangers);
            weights.preference += term.weight * (NAMED * naming).max(HINTED * hinting);
            weights.is_named |= naming > 0.5;
            // A site's name tells none of its tools from another.
            let rarity = (overall + rarity(in_any_form, site.tools)) / 2.0;
            weights.of_terms.push(term.weight * rarity * (1.0 - 0.9 * naming));
        }
    }
    weights
}

fn rarity(holders: f32, all: f32) -> f32 {
    (1.0 + (all - holders + 0.5).max(0.0) / (holders + 0.5)).ln()
}
