//! A site's prompts and resources: those of all its frames, as one set.

use std::collections::BTreeMap;

use tabmux_protocol::{
    Origin,
    call::Operation,
    catalog::{Listed, SiteLibrary, split_resource_uri},
    limits::SITE_BYTES,
};

use crate::{Hub, ProviderId, naming::site_label, provider::Provider};

impl Hub {
    /// Where frames share a name, the entry is that of the frame which a call would go to.
    pub(crate) fn library(&self, origin: &Origin) -> Option<SiteLibrary> {
        let of_site = self.registry.of_site(origin);
        let mut owners: Vec<_> = of_site.filter(|(_, provider)| provider.has_library()).collect();
        owners.sort_by_key(|(id, provider)| self.precedence(*id, provider));
        // Each tab is within the limit, but several may list different things.
        let mut bytes = 0;
        let mut merged = |shelf: fn(&SiteLibrary) -> &Vec<Listed>| {
            let mut by_name = BTreeMap::new();
            for entry in owners.iter().flat_map(|(_, provider)| shelf(&provider.library)) {
                by_name.insert(&entry.name, entry);
            }
            let fits = |entry: &&Listed| {
                bytes += entry.byte_size();
                bytes <= 2 * SITE_BYTES
            };
            by_name.into_values().filter(fits).cloned().collect()
        };
        (!owners.is_empty()).then(|| SiteLibrary {
            origin: origin.clone(),
            resources: merged(|library| &library.resources),
            templates: merged(|library| &library.templates),
            prompts: merged(|library| &library.prompts),
        })
    }

    /// Who gets a request for a prompt or resource, and their own name for it.
    pub(crate) fn library_provider<'a>(
        &self,
        candidates: impl Iterator<Item = (ProviderId, &'a Provider)>,
        operation: &'a Operation,
    ) -> Option<(ProviderId, &'a Provider, &'a str)> {
        candidates
            .filter_map(|(id, provider)| Some((id, provider, claim(provider, operation)?)))
            .max_by_key(|(id, provider, claim)| (claim.fit, self.precedence(*id, provider)))
            .map(|(id, provider, claim)| (id, provider, claim.own_name))
    }
}

struct Claim<'a> {
    own_name: &'a str,
    fit: Fit,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// A link in a result may name a resource that nothing lists.
    SameSite,
    Template {
        fixed_bytes: usize,
    },
    Listed,
}

fn claim<'a>(provider: &'a Provider, operation: &'a Operation) -> Option<Claim<'a>> {
    let library = &provider.library;
    match operation {
        Operation::GetPrompt { name, .. } => {
            let prompt = library.prompts.iter().find(|prompt| prompt.name == *name)?;
            Some(Claim { own_name: &prompt.own_name, fit: Fit::Listed })
        }
        Operation::ReadResource { uri } if provider.has_library() => {
            let (_, own_name) = split_resource_uri(uri)
                .filter(|(label, _)| *label == site_label(&provider.origin))?;
            let listed = library.resources.iter().any(|resource| resource.own_name == own_name);
            let fits = library.templates.iter().filter_map(|each| fit(&each.own_name, own_name));
            let fit = if listed { Fit::Listed } else { fits.max().unwrap_or(Fit::SameSite) };
            Some(Claim { own_name, fit })
        }
        _ => None,
    }
}

/// Only whether the template's fixed parts are there, in order: the provider has the last word.
fn fit(template: &str, uri: &str) -> Option<Fit> {
    let mut fixed = template.split(['{', '}']).step_by(2);
    let fixed_bytes = fixed.clone().map(str::len).sum();
    let rest = uri.strip_prefix(fixed.next()?)?;
    fixed.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))?;
    Some(Fit::Template { fixed_bytes })
}
