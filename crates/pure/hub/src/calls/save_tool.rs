//! `save_tool`: steps that have worked in a tab become a recipe, if the user agrees.

use serde_json::json;
use tabmux_control::recipe;
use tabmux_protocol::{
    CallId, Json, Origin, QuestionId, TabId,
    call::{Failure, FailureKind},
    recipe::{Recipe, RecipeFile},
};

use super::{Finished, Stage};
use crate::{
    AfterSaving, Hub, access::Party, naming::stable_name, provider::Kind, recipes::Submission,
};

pub struct Saving {
    site: Origin,
    name: String,
    /// `None` once it is only the store that is awaited.
    pub question: Option<QuestionId>,
}

impl Hub {
    /// The run has looked up the refs that are still good in the page at `url`.
    pub(super) fn propose_tool(
        &mut self,
        id: CallId,
        mut recipe: Recipe,
        tab: TabId,
        url: &str,
    ) -> Result<(), Failure> {
        let invalid = |why: String| {
            let message = format!("Nothing is stored: {}.", why.trim_end_matches('.'));
            Failure::new(FailureKind::InvalidArguments, message)
        };
        let site = Origin::of_url(url).filter(Origin::is_web);
        let site =
            site.ok_or_else(|| invalid("only an http or https site can have recipes".into()))?;
        let traces = self.control.tabs.get(&tab).map_or(&[][..], |it| &it.traces);
        recipe::make_durable(&mut recipe, &site, traces, url).map_err(invalid)?;
        let name = stable_name(&site, &recipe.name);
        if self.registry.having(&name).any(|(_, it)| !matches!(it.kind, Kind::Recipes)) {
            return Err(invalid("the site has a tool of that name already".into()));
        }
        let call = &self.calls.open[&id];
        let (client, scope, caller) =
            (call.asker.client, call.scope.clone(), call.entry.caller.clone());
        self.set_stage(id, Stage::Saving(Saving { site: site.clone(), name, question: None }));
        let submission = Submission {
            file: RecipeFile::of(site, vec![recipe]),
            replaces: None,
            caller: Some(caller),
            then: AfterSaving::EndCall(id),
        };
        let asked = self.propose_recipes(Party { client, scope: &scope }, submission);
        let asked = asked.map_err(|why| Failure::new(FailureKind::Declined, why))?;
        if let Some(Stage::Saving(saving)) = self.calls.open.get_mut(&id).map(|it| &mut it.stage) {
            saving.question = asked;
        }
        Ok(())
    }

    pub(crate) fn await_saving(&mut self, id: CallId) {
        let deadline = self.now + self.call_timeout_ms();
        if let Some(call) = self.calls.open.get_mut(&id)
            && let Stage::Saving(saving) = &mut call.stage
        {
            (saving.question, call.deadline) = (None, deadline);
        }
    }

    pub(crate) fn end_saving(&mut self, id: CallId, outcome: Result<(), String>) {
        let Some(call) = self.calls.open.get(&id) else { return };
        let Stage::Saving(Saving { site, name, .. }) = &call.stage else { return };
        let text = match (outcome, self.listed_tool(call.party(), name)) {
            (Err(why), _) => return self.fail(id, FailureKind::Declined, &why),
            (Ok(()), Some(_)) => format!(
                "Saved as \"{name}\". It needs no control. call_tool runs it if your list lacks it."
            ),
            (Ok(()), None) => format!(
                "Saved as \"{name}\", but hidden from you: {site} is not allowed, or --tool leaves it out."
            ),
        };
        let result = Json::of(&json!({ "content": [{ "type": "text", "text": text }] }));
        self.end(id, Ok(Finished { result, is_error: false }), None);
    }
}
