//! Ranks tools against a request, with BM25 over weighted fields, and prefers the site that it names.

mod index;
mod query;
mod site_name;
mod sites;
mod stems;

use std::{collections::HashMap, sync::Arc};

pub use index::Index;
use sites::{Holders, Site, Weights};
use tabmux_protocol::{Origin, catalog::Listed};

use crate::view::Offers;

// What each adds to a score. A rare word in a tool's name adds about 3.
const EXACT_NAME: f32 = 1000.0;
const WHOLE_NAME_SAID: f32 = 1.5;

pub struct Match<'a> {
    /// As it is offered.
    pub name: &'a str,
    pub tool: &'a Arc<Listed>,
    pub is_of_named_site: bool,
}

pub struct Found<'a> {
    /// Best first. All tools of a site that the request names are among them.
    pub matches: Vec<Match<'a>>,
    pub rest: Vec<Match<'a>>,
    /// The request is the name of the first, alone or after its site.
    pub is_exact: bool,
}

/// A query of no words matches all.
pub fn search<'a>(tools: &'a Offers, index: &mut Index, query: &str) -> Found<'a> {
    let all = tools.iter().map(|(name, tool)| Match { name, tool, is_of_named_site: false });
    index.read(tools.values());
    let terms = query::terms(query, index);
    if terms.is_empty() {
        return Found { matches: all.collect(), rest: Vec::new(), is_exact: false };
    }
    let mut meanings = vec![Vec::new(); index.stems.len()];
    for (at, term) in terms.iter().enumerate() {
        term.stems.iter().for_each(|&(stem, likeness)| meanings[stem].push((at, likeness)));
    }

    let (mut sites, mut site_ids) = (Vec::new(), HashMap::<&Origin, usize>::new());
    let mut presences = vec![0.0_f32; tools.len() * terms.len()];
    let mut rows = Vec::with_capacity(tools.len());
    for (tool, presence) in tools.values().zip(presences.chunks_mut(terms.len())) {
        let id = *site_ids.entry(&tool.origin).or_insert_with(|| {
            sites.push(Site::new(&tool.origin, terms.len()));
            sites.len() - 1
        });
        let (site, mut name_share) = (&mut sites[id], 0.0);
        site.tools += 1.0;
        for word in index.words(tool) {
            let mut best = 0.0_f32;
            for &(term, likeness) in &meanings[word.stem] {
                let Holders { in_any_form, as_written } = &mut site.holders[term];
                *in_any_form += if presence[term] == 0.0 { likeness } else { 0.0 };
                *as_written += likeness.floor();
                presence[term] = presence[term].max(likeness * word.strength);
                best = best.max(likeness * terms[term].weight);
            }
            name_share += best * word.of_name;
        }
        rows.push((id, name_share));
    }

    let weights = sites::weigh(&terms, &sites);
    let (query, second_word) = (query.trim(), query.split_whitespace().nth(1));
    let is_named = |it: &Match| {
        let own = it.tool.own_name.as_str();
        let follows_site = it.is_of_named_site && second_word == Some(own) && query.ends_with(own);
        it.name == query || own == query || follows_site
    };
    let (mut scored, mut rest) = (Vec::new(), Vec::new());
    for ((it, (site, name_share)), presence) in all.zip(rows).zip(presences.chunks(terms.len())) {
        let Weights { preference, is_named: is_of_named_site, of_terms } = &weights[site];
        let it = Match { is_of_named_site: *is_of_named_site, ..it };
        let of_words: f32 = presence.iter().zip(of_terms).map(|(has, weight)| has * weight).sum();
        let bonus = if is_named(&it) { EXACT_NAME } else { WHOLE_NAME_SAID * name_share };
        match of_words + bonus > 0.0 || it.is_of_named_site {
            true => scored.push((of_words + bonus + preference, it)),
            false => rest.push(it),
        }
    }
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.name.cmp(b.1.name)));
    let matches: Vec<_> = scored.into_iter().map(|(_, it)| it).collect();
    Found { is_exact: matches.first().is_some_and(is_named), matches, rest }
}
