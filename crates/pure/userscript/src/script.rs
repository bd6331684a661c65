//! What a script's header means.

use std::collections::{BTreeSet, HashSet};

use tabmux_protocol::{
    Origin,
    limits::USERSCRIPT_BYTES,
    script::{Summary, Warning},
};

use crate::{
    Connects, Grants, Library, Scope,
    header::{self, Field},
    pattern::{Pattern, regex_in},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub name: String,
    pub namespace: String,
    pub version: String,
    pub description: String,
    pub scope: Scope,
    pub run_at: RunAt,
    pub grants: Grants,
    pub connects: Connects,
    pub libraries: Vec<Library>,
    pub update_url: Option<String>,
    pub download_url: Option<String>,
    pub warnings: Vec<Warning>,
    /// Why it runs nowhere until it is mended.
    pub stopped_by: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RunAt {
    Start,
    #[default]
    End,
    Idle,
}

impl Script {
    /// Fails only if the script could never run. A line that cannot be used becomes a warning.
    /// `is_regex` says whether JavaScript takes a text as a regular expression.
    pub fn parse(source: &str, is_regex: impl Fn(&str) -> bool) -> Result<Self, String> {
        if source.len() > USERSCRIPT_BYTES {
            return Err(format!("A userscript may have {} MB at most.", USERSCRIPT_BYTES >> 20));
        }
        let source = header::clean(source);
        let fields = header::fields(&source)?;
        let field = |key: &str| {
            let given = fields.iter().filter(|field| field.key == key && !field.value.is_empty());
            given.min_by_key(|field| field.localised)
        };
        let text = |key| field(key).map(|field| field.value.to_owned());
        let word = |key| Some(field(key)?.words().next()?.to_owned());
        let url = |key| word(key).filter(|url| !url.eq_ignore_ascii_case("none"));
        let mut script = Self {
            name: text("name")
                .ok_or("The header has no name: add a line like `// @name Notes`.")?,
            namespace: text("namespace").unwrap_or_default(),
            version: word("version").unwrap_or_default(),
            description: text("description").unwrap_or_default(),
            update_url: url("updateurl"),
            download_url: url("downloadurl"),
            ..Self::default()
        };
        for field in &fields {
            let messages = script.read(field, &is_regex).into_iter();
            script.warnings.extend(messages.map(|message| Warning { line: field.line, message }));
        }
        match script.scope.includes.is_empty() {
            true => Err(script.explain_no_pages()),
            false => Ok(script),
        }
    }

    /// Whether installing one replaces the other.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.name, &self.namespace) == (&other.name, &other.namespace)
    }

    /// Whether it runs on, and connects to, nothing but this machine.
    pub fn is_loopback(&self) -> bool {
        self.scope.is_loopback() && self.connects.are_loopback()
    }

    /// Those that it runs on by name, and the empty origin if it runs on or connects to any other.
    pub fn sites(&self) -> BTreeSet<Origin> {
        let sites = self.scope.includes.iter().flat_map(Pattern::sites);
        let sites = sites.chain(self.connects.name_other_hosts().then_some(None));
        sites.map(|site| Origin::from_key(site.unwrap_or_default())).collect()
    }

    /// Whether it asks for no page, grant, host or library that `other` does not.
    pub fn is_within(&self, other: &Self) -> bool {
        let libraries: HashSet<_> = other.libraries.iter().collect();
        self.scope.is_within(&other.scope)
            && self.grants.own_world == other.grants.own_world
            && self.grants.supported.is_subset(&other.grants.supported)
            && self.connects.are_within(&other.connects)
            && self.libraries.iter().all(|library| libraries.contains(library))
    }

    pub fn summary(&self) -> Summary {
        let texts = |list: &[Pattern]| list.iter().map(|pattern| pattern.text.clone()).collect();
        Summary {
            name: self.name.clone(),
            namespace: self.namespace.clone(),
            version: self.version.clone(),
            description: self.description.clone(),
            matches: texts(&self.scope.includes),
            excludes: texts(&self.scope.excludes),
            any_site: self.scope.includes.iter().any(Pattern::is_for_any_host),
            own_world: self.grants.own_world,
            grants: self.grants.names().map(String::from).collect(),
            connects: self.connects.names(),
            requires: self.libraries.iter().map(|library| library.url.clone()).collect(),
            warnings: self.warnings.clone(),
        }
    }

    /// Takes in one field, and gives the warnings about it.
    fn read(&mut self, field: &Field, is_regex: impl Fn(&str) -> bool) -> Vec<String> {
        let key = field.key.as_str();
        let word = field.words().next().unwrap_or_default();
        let ignored = |text: &str, why: &str| format!("@{key} {text} is ignored: {why}.");
        let mut warnings = Vec::new();
        match key {
            "match" | "include" | "exclude" | "exclude-match" => {
                let is_whole = regex_in(field.value).is_some();
                for text in if is_whole { vec![field.value] } else { field.words().collect() } {
                    let pattern = match key.ends_with("match") {
                        true => Pattern::of_match(text),
                        false => Pattern::of_include(text, &is_regex),
                    };
                    match pattern {
                        Ok(read) if key.starts_with("exclude") => self.scope.excludes.push(read),
                        Ok(read) => self.scope.includes.push(read),
                        // Ignored, it would let the script into the pages that it is to spare.
                        Err(why) if key.starts_with("exclude") => {
                            self.scope.excludes.extend(Pattern::of_include("*", &is_regex));
                            let warning = format!("@{key} {text} stops the script: {why}.");
                            self.stopped_by = Some(format!("Line {}: {warning}", field.line));
                            warnings.push(warning);
                        }
                        Err(why) => warnings.push(ignored(text, &why)),
                    }
                }
            }
            "noframes" => self.scope.top_only = true,
            "run-at" => match word.to_ascii_lowercase().replace('_', "-").as_str() {
                "document-start" => self.run_at = RunAt::Start,
                "document-body" | "document-end" => self.run_at = RunAt::End,
                "document-idle" => self.run_at = RunAt::Idle,
                _ => warnings.push(ignored(word, "use document-start, -end or -idle")),
            },
            "grant" => warnings.extend(field.items().filter_map(|name| self.grants.add(name))),
            "connect" => {
                warnings.extend(field.items().filter_map(|host| {
                    self.connects.add(host).err().map(|why| ignored(host, &why))
                }))
            }
            "require" if !field.value.is_empty() => {
                let library = Library::parse(if word.is_empty() { field.value } else { word });
                if library.has_unchecked_hash() {
                    warnings.push("This hash is not checked: use sha256, sha384 or sha512.".into());
                }
                self.libraries.push(library);
            }
            "resource" => warnings.push(ignored(word, "resources are not supported")),
            _ => {}
        }
        warnings
    }

    fn explain_no_pages(&self) -> String {
        let reasons = self.warnings.iter().take(10);
        let reasons =
            reasons.map(|warning| format!("\nLine {}: {}", warning.line, warning.message));
        let reasons: String = reasons.collect();
        format!(
            "The script matches no page: add a line like `// @match https://example.com/*`.{reasons}"
        )
    }
}
