//! What a run is for, and what becomes of its report.

use std::rc::Rc;

use serde_json::json;
use tabmux_control::{Report, recipe};
use tabmux_protocol::{
    CallId, Json,
    call::{Failure, FailureKind},
    control::DOWNLOADS,
    log::Excerpt,
    recipe::Recipe,
};
use tabmux_toolset::control::{PAGE_ACT, SAVE_TOOL};

use super::Work;
use crate::{Hub, LastRun, Permit, TabInfo, agent_view::address_and_title, calls::Finished};

pub enum Job {
    /// This tool of page control.
    Control(&'static str),
    /// `save_tool`, with the steps as the agent wrote them.
    Save(Box<Recipe>),
    Recipe(Box<RecipeJob>),
}

pub struct RecipeJob {
    /// For its own site alone.
    pub permit: Permit,
    pub recipe: Rc<Recipe>,
    pub arguments: Json,
    pub is_in_own_tab: bool,
}

impl Job {
    pub(super) fn tool(&self) -> &'static str {
        if let Self::Control(tool) = self { tool } else { SAVE_TOOL }
    }
}

impl Work {
    pub(in crate::calls) fn recipe(&self) -> Option<&RecipeJob> {
        if let Job::Recipe(job) = &self.job { Some(job) } else { None }
    }

    /// What it has done, for a call that ends before its run does.
    pub(in crate::calls) fn fate(&self) -> String {
        match self.job {
            Job::Control(PAGE_ACT) | Job::Recipe(_) => self.run.progress().fate(),
            _ => "It changed nothing.".into(),
        }
    }

    pub(in crate::calls) fn logged_arguments(&self) -> Excerpt {
        let progress = self.run.progress();
        Excerpt::of(&match &self.job {
            Job::Control(_) => Json::of(&json!({ "steps": progress.steps })),
            Job::Save(recipe) => Json::of(&json!({ "name": recipe.name })),
            Job::Recipe(job) => {
                recipe::logged_arguments(&job.recipe, &job.arguments, Some(&progress))
            }
        })
    }
}

impl Hub {
    pub(super) fn end_work(&mut self, id: CallId, report: Report) {
        let Report { text, image, downloads, failure, mut values, is_broken } = report;
        let call = &self.calls.open[&id];
        let Some(work) = call.work() else { return };
        let (tab, url, traces) = (work.tab, work.url.clone(), work.run.progress().traces.clone());
        let mut result = json!({ "content": [{ "type": "text", "text": text }] });
        let mut notice = None;
        match &work.job {
            Job::Recipe(job) => {
                let (site, recipe) = (job.permit.origin().clone(), job.recipe.clone());
                if failure.is_none() {
                    values.insert(
                        "url".into(),
                        address_and_title(&TabInfo { url, ..TabInfo::default() }).0.into(),
                    );
                    result = json!({ "content": [{ "type": "text", "text": Json::of(&values).text() }], "structuredContent": values });
                    notice = Some(text.clone()).filter(|it| !it.is_empty());
                }
                if let Some(own) = self.recipes.own_tabs.get_mut(&site).filter(|own| own.tab == tab)
                {
                    own.used_at = self.now;
                    own.last_run = match failure {
                        None => LastRun::Succeeded,
                        Some(FailureKind::TimedOut | FailureKind::OutcomeUnknown) => {
                            LastRun::Unfinished
                        }
                        Some(_) => LastRun::Failed,
                    };
                }
                if failure.is_none() || is_broken {
                    let first_line = text.lines().next().filter(|_| is_broken).map(str::to_owned);
                    self.mark_recipe(&site, &recipe, first_line);
                }
            }
            Job::Save(recipe) if failure.is_none() => {
                let recipe = Recipe::clone(recipe);
                self.control.tabs.entry(tab).and_modify(|it| it.keep_traces(traces.into_values()));
                if let Err(failure) = self.propose_tool(id, recipe, tab, &url) {
                    self.end(id, Err(failure), None);
                }
                return;
            }
            job => {
                let tools = self.visible_tools(call.party(), tab);
                let has_new = tools.iter().any(|name| !work.tools_before.contains(*name));
                notice = (has_new && job.tool() == PAGE_ACT)
                    .then(|| self.tools_sentence(call.party(), tab));
                self.control.tabs.entry(tab).and_modify(|it| it.keep_traces(traces.into_values()));
            }
        }
        if let (Some(data), Some(content)) = (image, result["content"].as_array_mut()) {
            content.push(json!({ "type": "image", "mimeType": "image/jpeg", "data": data }));
        }
        if !downloads.is_empty() {
            result["_meta"][DOWNLOADS] = json!(downloads);
        }
        if let Some(kind) = failure {
            (result["isError"], result["_meta"]["tabmux/error"]) = (json!(true), json!(kind));
        }
        let outcome = match failure {
            Some(kind) if downloads.is_empty() => Err(Failure::new(kind, text)),
            _ => Ok(Finished { result: Json::of(&result), is_error: failure.is_some() }),
        };
        // Before the answer, so that no later worker gives out its refs again.
        self.keep_control();
        self.end(id, outcome, notice);
    }
}
