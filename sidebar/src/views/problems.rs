//! The Problems view: rejected registrations, lints and userscripts' errors, each with its fix.

use std::{collections::BTreeMap, rc::Rc};

use sycamore::{prelude::*, web::tags::*};
use tabmux_inspector::{
    search::Haystack,
    words::{self, site_label},
};
use tabmux_protocol::{
    Origin,
    tool::{Problem, Severity, Source},
};

use crate::{
    route::Page,
    state::app,
    views::tools,
    widgets::{Listing, Tone, command, empty},
};

struct Found {
    tool: String,
    /// `None` for a registration that was rejected, and for a userscript.
    stable_name: Option<String>,
    problem: Problem,
    haystack: Haystack,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Row {
    Site(Origin),
    /// An origin, and a place in its list.
    Problem(Origin, usize),
}

/// By origin, errors first.
type Findings = BTreeMap<Origin, Vec<Rc<Found>>>;

fn for_each_problem(mut visit: impl FnMut(&Origin, &str, Option<&String>, &Problem)) {
    for finding in app().sites.get_clone().values().flat_map(|site| &site.rejections) {
        visit(&finding.origin, &finding.tool, None, &finding.problem);
    }
    let scripts = app().scripts.get_clone();
    let of_scripts = scripts.scripts.iter().flat_map(|it| it.listed.findings());
    for finding in of_scripts.chain(tools::page_error()) {
        visit(&finding.origin, &finding.tool, None, &finding.problem);
    }
    for tool in app().tools.get_clone().values() {
        let is_users = tool.definition.source.is_users();
        for problem in tool.problems.iter().filter(|it| is_users || it.severity == Severity::Error)
        {
            visit(&tool.origin, &tool.definition.name, Some(&tool.name), problem);
        }
    }
}

fn totals() -> (usize, usize) {
    let (mut errors, mut warnings) = (0, 0);
    for_each_problem(|_, _, _, problem| match problem.severity {
        Severity::Error => errors += 1,
        Severity::Warning => warnings += 1,
    });
    (errors, warnings)
}

/// A warning wants attention only where the user can mend it: on this machine, or in their own script or recipe.
pub fn count() -> (usize, Tone) {
    let (tools, mut errors, mut warnings) = (app().tools.get_clone(), 0, 0);
    for_each_problem(|origin, _, stable_name, problem| {
        let source = stable_name.and_then(|name| Some(&tools.get(name)?.definition.source));
        let is_users = origin.is_loopback()
            || origin.is_file()
            || matches!(source, Some(Source::Userscript(_) | Source::Recipe));
        match problem.severity {
            Severity::Error => errors += 1,
            Severity::Warning => warnings += usize::from(is_users),
        }
    });
    (errors + warnings, if errors > 0 { Tone::Error } else { Tone::Warning })
}

fn findings() -> Rc<Findings> {
    let mut findings = Findings::new();
    for_each_problem(|origin, tool, stable_name, problem| {
        let severity = if problem.severity == Severity::Error { "error" } else { "warning" };
        findings.entry(origin.clone()).or_default().push(Rc::new(Found {
            tool: tool.into(),
            stable_name: stable_name.cloned(),
            problem: problem.clone(),
            haystack: Haystack::of(&[origin, tool, severity, &problem.code, &problem.message]),
        }));
    });
    findings.values_mut().for_each(|list| list.sort_by_key(|found| found.problem.severity));
    Rc::new(findings)
}

pub fn view() -> View {
    let (findings, listing) = (create_memo(findings), Listing::default());
    let first = move |limit| {
        let (findings, query) = (findings.get_clone(), listing.query());
        let of_site = |(origin, list): (&Origin, &Vec<Rc<Found>>)| {
            let found = (0..list.len()).filter(|index| query.matches(&list[*index].haystack));
            let mut rows: Vec<Row> =
                found.take(limit).map(|index| Row::Problem(origin.clone(), index)).collect();
            if !rows.is_empty() {
                rows.insert(0, Row::Site(origin.clone()));
            }
            rows
        };
        findings.iter().flat_map(of_site).take(limit).collect()
    };
    let draw = move |row| match row {
        Row::Site(origin) => {
            let heading =
                div().class("heading").children(h2().class("clip").children(site_label(&origin)));
            div().class("group").children(heading).into()
        }
        Row::Problem(origin, index) => {
            let found = create_selector_with(
                move || findings.with(|findings| findings.get(&origin)?.get(index).cloned()),
                |new, old| {
                    new.as_ref().map(|found| &found.haystack)
                        == old.as_ref().map(|found| &found.haystack)
                },
            );
            div()
                .class("entry")
                .children(move || found.get_clone().map(|found| problem(&found)))
                .into()
        }
    };
    let nothing = move || match listing.query().is_empty() {
        true => {
            let text = "Rejected registrations appear here, and whatever makes a tool hard for an agent to use. To check the same in CI:";
            empty("No problems", (text, command("tabmux lint")))
        }
        false => empty("Nothing matches", "Filter by site, tool, code or message."),
    };
    let summary = || {
        let (errors, warnings) = totals();
        format!("{}, {}", words::count(errors, "error"), words::count(warnings, "warning"))
    };
    let toolbar = div()
        .class("toolbar")
        .children((listing.search_box("Filter problems"), small().children(summary)));
    (toolbar, listing.rows(first, draw, nothing).attr("tabindex", "0")).into()
}

fn problem(found: &Found) -> View {
    let name = if found.tool.is_empty() { "(no name)".into() } else { found.tool.clone() };
    let subject: View = match &found.stable_name {
        Some(key) => a().class("name clip").href(Page::Tools.href(key)).children(name).into(),
        None => span().class("name clip").children(name).into(),
    };
    tools::problem(subject, &found.problem)
}
