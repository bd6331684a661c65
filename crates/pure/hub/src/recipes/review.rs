//! Recipes on their way into the store, which is by the user's click.

use tabmux_control::recipe::{self, account};
use tabmux_protocol::{
    Json, Origin, QuestionId,
    call::Caller,
    limits::{SITE_BYTES, TOOLS_PER_FRAME},
    question::{Question, Subject},
    recipe::{Recipe, RecipeFile, RecipeReview, StoredRecipe},
    site::Rule,
    tool::Severity,
};
use tabmux_schema::Tool;

use crate::{
    AfterSaving, Asker, Effect, Hub, Permit,
    access::{Action, Conditional, Party, Verdict},
    questions::{REVIEW_LIMIT_MS, Settlement, Waiter},
};

pub struct Submission {
    pub file: RecipeFile,
    pub replaces: Option<(Origin, String)>,
    /// `None` for a command.
    pub caller: Option<Caller>,
    pub then: AfterSaving,
}

impl Hub {
    /// Gives the question, if the user must be asked.
    pub(crate) fn propose_recipes(
        &mut self,
        party: Party,
        submission: Submission,
    ) -> Result<Option<QuestionId>, String> {
        self.check_room(&submission)?;
        let conditional = match self.access.decide(party, Action::AddRecipes, &submission.file.site)
        {
            Verdict::Permit(permit) => {
                self.store_recipes(&permit, submission, false);
                return Ok(None);
            }
            Verdict::Ask(conditional) => conditional,
            Verdict::Refuse(_) => return Err("That is not allowed.".into()),
        };
        let call = if let AfterSaving::EndCall(id) = submission.then { Some(id) } else { None };
        let is_review = |question: &Question| matches!(question.subject, Subject::Recipes(_));
        if submission.caller != Some(Caller::Panel) && self.questions.shown().any(is_review) {
            return Err("Another recipe is waiting for review in the browser.".into());
        }
        if call.is_some() && self.was_declined(&submission.file.text()) {
            return Err("The user declined. Do not ask again unless they tell you to.".into());
        }
        let subject = Subject::Recipes(self.review_of(&submission));
        let waiter = Waiter::Recipes(Box::new(submission), conditional);
        let asked = self.questions.ask(subject, self.now + REVIEW_LIMIT_MS, waiter);
        let question = asked.map_err(|full| full.message())?;
        call.into_iter().for_each(|id| self.note_review_begun(id));
        Ok(Some(question))
    }

    /// The user reviewed them when they were first stored.
    pub(super) fn reinstate_recipes(
        &mut self,
        asker: Asker,
        file: RecipeFile,
    ) -> Result<(), String> {
        let permit = self.access.permit(asker.client.into(), Action::ReinstateRecipes, &file.site);
        let permit = permit.ok_or("That is not allowed.")?;
        if let Some(taken) =
            file.tools.iter().find(|it| self.recipes.get(&file.site, &it.name).is_some())
        {
            return Err(format!("The site has another recipe named {} by now.", taken.name));
        }
        let then = AfterSaving::Answer(asker, Json::of(&()));
        let submission = Submission { file, replaces: None, caller: Some(Caller::Panel), then };
        self.check_room(&submission)?;
        self.store_recipes(&permit, submission, false);
        Ok(())
    }

    /// What the registry would refuse must not be stored.
    fn check_room(&self, Submission { file, replaces, .. }: &Submission) -> Result<(), String> {
        let mut bytes = 0;
        for (index, new) in file.tools.iter().enumerate() {
            let tool = Tool::new(new.name.clone(), file.site.clone(), recipe::definition(new));
            if let Some(problem) = tool.problems().iter().find(|it| it.severity == Severity::Error)
            {
                return Err(format!(
                    "tools[{index}] \"{}\": {} {}",
                    new.name, problem.message, problem.fix
                ));
            }
            bytes += tool.definition.byte_size();
        }
        let is_taken = |new: &&Recipe| {
            replaces.as_ref().is_some_and(|(site, old)| {
                new.name != *old && self.recipes.get(site, &new.name).is_some()
            })
        };
        if let Some(new) = file.tools.iter().find(is_taken) {
            return Err(format!("The site has another recipe named {}.", new.name));
        }
        let is_replaced = |name: &String| {
            file.tools.iter().any(|new| new.name == *name)
                || replaces.as_ref().is_some_and(|(site, old)| (site, old) == (&file.site, name))
        };
        let shelved = self.recipes.sites.get(&file.site).into_iter().flat_map(|it| &it.recipes);
        let kept: Vec<_> = shelved.filter(|(name, _)| !is_replaced(name)).collect();
        bytes += kept.iter().map(|(_, (it, _))| recipe::definition(it).byte_size()).sum::<usize>();
        if kept.len() + file.tools.len() > TOOLS_PER_FRAME || bytes > SITE_BYTES / 2 {
            let megabytes = SITE_BYTES >> 21;
            return Err(format!(
                "A site may have {TOOLS_PER_FRAME} recipes, with {megabytes} MB of definitions."
            ));
        }
        Ok(())
    }

    fn review_of(&self, Submission { file, replaces, caller, .. }: &Submission) -> RecipeReview {
        let edited = replaces.as_ref().and_then(|(site, name)| self.recipes.get(site, name));
        let tools = file.tools.iter().map(|new| {
            let old = self.recipes.get(&file.site, &new.name).or(edited);
            (account(new), old.map(|old| account(old)))
        });
        RecipeReview { caller: caller.clone(), site: file.site.clone(), tools: tools.collect() }
    }

    pub(crate) fn settle_review(
        &mut self,
        submission: Submission,
        conditional: Conditional,
        settlement: Settlement,
    ) {
        if let AfterSaving::EndCall(id) = submission.then {
            let is_declined = !matches!(settlement, Settlement::Agreed { .. });
            self.note_review_ended(id, is_declined.then(|| submission.file.text()).as_deref());
        }
        let message = match settlement {
            Settlement::Agreed { consent, always } => {
                // Others may have been stored while the user was reading.
                return match self.check_room(&submission) {
                    Ok(()) => self.store_recipes(&conditional.meet(&consent), submission, always),
                    Err(why) => self.note_recipes_saved(submission.then, Err(why)),
                };
            }
            Settlement::Declined => "The user declined, so nothing is stored.",
            Settlement::Unanswered => "Nobody reviewed it in the browser, so nothing is stored.",
            Settlement::Withdrawn => "The request was withdrawn.",
        };
        self.note_recipes_saved(submission.then, Err(message.into()));
    }

    fn store_recipes(&mut self, permit: &Permit, submission: Submission, allows_site: bool) {
        let (site, Submission { file, replaces, then, .. }) = (permit.origin(), submission);
        if let Some((_, old)) = replaces {
            self.remove_recipe(site, &old);
            // A new name must not lift a block.
            if let Some(&rule) =
                self.access.records.get(site).and_then(|it| it.tool_rules.get(&old))
            {
                self.access.records.edit(site).tool_rules.insert(file.tools[0].name.clone(), rule);
            }
        }
        for recipe in file.tools {
            self.put_recipe(StoredRecipe { site: site.clone(), recipe, broken: None });
        }
        if allows_site && self.access.records.site_rule(site).is_none() {
            self.access.records.edit(site).rule = Some(Rule::Allow);
            self.site_changed(site);
        }
        self.save_recipes(then);
    }

    /// By the time anyone is answered, agents' lists have the change, and so has the store.
    pub(super) fn save_recipes(&mut self, then: AfterSaving) {
        self.revoke_calls();
        self.publish();
        if let AfterSaving::EndCall(id) = then {
            self.await_saving(id);
        }
        let changes = self.unsaved_changes();
        self.effects.push(Effect::SaveRecipes(changes, then));
    }

    pub(super) fn note_recipes_saved(&mut self, then: AfterSaving, outcome: Result<(), String>) {
        match then {
            AfterSaving::Answer(asker, answer) => {
                self.effects.push(Effect::Answer(asker, outcome.map(|()| answer)));
            }
            AfterSaving::EndCall(id) => self.end_saving(id, outcome),
        }
    }
}
