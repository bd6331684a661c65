//! Whether a word is what people call a site.

use tabmux_protocol::Origin;

/// Under a country's ending, as in `co.uk`.
const ENDINGS: [&str; 7] = ["co", "com", "org", "net", "gov", "ac", "edu"];
/// Of parts of a host that tell no site from another.
const COMMON: [&str; 12] =
    ["www", "app", "web", "m", "my", "go", "en", "api", "open", "admin", "secure", "http"];

pub struct SiteName {
    /// The registered name, or a local server's key.
    main: String,
    /// The labels before it, and the parts of a name with hyphens.
    others: Vec<String>,
    ending: String,
}

impl SiteName {
    pub fn of(origin: &Origin) -> Self {
        let host = origin.split_once(':').map_or("", |(_, rest)| rest.trim_start_matches('/'));
        let (host, port) = host.split_once(':').unwrap_or((host, ""));
        let mut labels: Vec<_> = host.split('.').map(str::to_lowercase).collect();
        let ending = if labels.len() > 1 { labels.pop().unwrap_or_default() } else { "".into() };
        let is_under_country = ending.len() == 2 && labels.len() > 1;
        labels.pop_if(|last| is_under_country && ENDINGS.contains(&last.as_str()));
        let main = labels.last().map_or(String::new(), |main| main.replace(['-', '_'], ""));
        let parts = labels.iter().flat_map(|label| label.split(['-', '_', '/'])).chain([port]);
        let others =
            parts.filter(|part| !part.is_empty() && *part != main && !COMMON.contains(part));
        Self { others: others.map(str::to_owned).collect(), main, ending }
    }

    /// From 0 to 1.
    pub fn likeness(&self, word: &str) -> f32 {
        let Self { main, others, ending } = self;
        // The built-in tools have no site to name.
        let rest = word.strip_prefix(main.as_str()).filter(|_| !main.is_empty());
        // As "gmail" is of `mail.google.com`.
        let after_initial = main.get(..1).and_then(|initial| word.strip_prefix(initial));
        let is_other = |word: &str| others.iter().any(|other| other == word);
        if rest.is_some_and(|rest| rest.is_empty() || rest == ending)
            || after_initial.is_some_and(is_other)
        {
            1.0
        } else if is_other(word) {
            0.7
        } else if word.len() >= 5
            && main.len() <= word.len() + 3
            && (main.starts_with(word) || main.ends_with(word))
        {
            // A name that was taken gets something like "hq" or "get".
            0.8
        } else {
            0.0
        }
    }
}
