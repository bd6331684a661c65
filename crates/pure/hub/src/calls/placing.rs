//! A recipe's call, until it has a tab. What may navigate gets one of Tabmux's own, in the
//! background, so that no page is taken from under the user.

use std::{mem, rc::Rc};

use tabmux_control::recipe::{self, Bound, Place};
use tabmux_protocol::{
    CallId, Json, Origin, TabId,
    call::{Failure, FailureKind},
    log::Excerpt,
    recipe::Recipe,
};

use super::{Call, Stage, steps::RecipeJob};
use crate::{
    Effect, Hub, LastRun, OwnTab, Permit, TabInfo, Touch,
    visits::{NoTab, Purpose},
};

/// A new tab starts here, so that its first page is followed from its first request on.
pub const BLANK: &str = "about:blank#tabmux";

pub struct Placing {
    job: RecipeJob,
    bound: Bound,
    wait: Wait,
}

#[derive(PartialEq)]
enum Wait {
    /// For the site's earlier recipes.
    Turn,
    TabList,
    NewTab(Place),
}

impl Call {
    /// The site, if it is a recipe's call that has been admitted.
    fn recipe_site(&self) -> Option<&Origin> {
        match &self.stage {
            Stage::Placing(placing) => Some(placing.job.permit.origin()),
            Stage::Working(work) => Some(work.recipe()?.permit.origin()),
            _ => None,
        }
    }
}

impl Hub {
    /// Before anything logs them.
    pub(super) fn mask_recipe_arguments(&mut self, id: CallId, recipe: &Recipe) {
        let call = self.calls.open.get_mut(&id).expect("the call is open");
        if let Some(arguments) = call.operation.arguments() {
            call.entry.arguments = Excerpt::of(&recipe::logged_arguments(recipe, arguments, None));
        }
    }

    pub(super) fn start_recipe(
        &mut self,
        id: CallId,
        permit: Permit,
        recipe: Rc<Recipe>,
        arguments: Json,
    ) -> Result<(), Failure> {
        let call = self.calls.open.get_mut(&id).expect("the call is open");
        let bound = recipe::bind(permit.origin(), &recipe, &arguments, mem::take(&mut call.files));
        let bound = bound.map_err(|why| {
            let message = format!("Invalid arguments: {why}. The tool did not run.");
            Failure::new(FailureKind::InvalidArguments, message)
        })?;
        let job = RecipeJob { permit, recipe, arguments, is_in_own_tab: false };
        call.stage = Stage::Placing(Box::new(Placing { job, bound, wait: Wait::Turn }));
        self.advance_placing(id);
        Ok(())
    }

    fn placing_mut(&mut self, id: CallId) -> Option<&mut Placing> {
        if let Stage::Placing(it) = &mut self.calls.open.get_mut(&id)?.stage {
            Some(it)
        } else {
            None
        }
    }

    pub(super) fn advance_placing(&mut self, id: CallId) {
        let site = self.calls.open[&id].recipe_site();
        // One that the user was asked about may be admitted after a later one.
        let is_ahead = |(other, call): (&CallId, &Call)| {
            let waits = matches!(&call.stage, Stage::Placing(it) if it.wait == Wait::Turn);
            *other != id && call.recipe_site() == site && (*other < id || !waits)
        };
        if !self.calls.open.iter().any(is_ahead)
            && let Some(placing) = self.placing_mut(id).filter(|it| it.wait == Wait::Turn)
        {
            placing.wait = Wait::TabList;
            self.effects.push(Effect::ListTabs);
        }
    }

    pub(crate) fn place_recipes(&mut self, tabs: &[TabInfo]) {
        // A tab that the user has looked at is theirs from then on.
        let is_still_own = |own: &OwnTab| {
            let is_unseen = |tab: &TabInfo| !tab.active && tab.last_accessed <= own.used_at + 1.0;
            self.calls.works_in(own.tab)
                || tabs.iter().all(|tab| tab.id != own.tab || is_unseen(tab))
        };
        let own_tabs = self.recipes.own_tabs.iter().filter(|(_, own)| is_still_own(own));
        self.recipes.own_tabs = own_tabs.map(|(site, own)| (site.clone(), own.clone())).collect();
        let awaits_list =
            |call: &Call| matches!(&call.stage, Stage::Placing(it) if it.wait == Wait::TabList);
        for id in self.calls.matching(awaits_list) {
            if let Err(failure) = self.place(id, tabs) {
                self.end(id, Err(failure), None);
            }
        }
    }

    fn place(&mut self, id: CallId, tabs: &[TabInfo]) -> Result<(), Failure> {
        let call = &self.calls.open[&id];
        let Stage::Placing(placing) = &call.stage else { return Ok(()) };
        let (bound, permit) = (&placing.bound, placing.job.permit.clone());
        let site = permit.origin();
        let is_on_site = |tab: &&TabInfo| Origin::of_url(&tab.url).as_ref() == Some(site);
        let kept = self.recipes.own_tabs.get(site).cloned();
        let own = tabs.iter().find(|tab| Some(tab.id) == kept.as_ref().map(|it| it.tab));
        let is_own = |tab: &TabInfo| Some(tab.id) == own.map(|it| it.id);
        let on_site = || tabs.iter().filter(is_on_site);
        let last_used = match call.named_tab.as_ref().map(|handle| self.tab_of_handle(handle)) {
            Some(named) => Some(on_site().find(|it| Some(it.id) == named).ok_or_else(|| {
                let message =
                    format!("That tab is closed, or not on {site}. The tool did not run.");
                Failure::new(FailureKind::NotFound, message)
            })?),
            None => last_used(on_site().filter(|tab| !is_own(tab)))?,
        };
        let users = last_used.filter(|tab| !is_own(tab));
        let is_handed_over = |tab: &TabInfo| {
            call.named_tab.is_some()
                && !bound.navigates_itself()
                && self.controlled_site(call.party(), tab).is_some()
        };
        if let Some(tab) = users.filter(|tab| bound.touches_nothing() || is_handed_over(tab)) {
            self.begin_recipe(id, tab.id, Place::Borrowed);
            return Ok(());
        }
        let container = last_used.or(own).and_then(|tab| tab.container.clone());
        let last_run = kept.map(|it| it.last_run);
        let usable = own.filter(|tab| {
            last_run != Some(LastRun::Unfinished)
                && (is_on_site(tab) || tab.url == BLANK)
                && tab.container == container
        });
        // What an earlier run has left is neither fresh nor the page that this one expects.
        let start = match (last_used, usable) {
            _ if bound.starts_with_goto() => None,
            (Some(tab), Some(own)) if tab.id == own.id => None,
            (Some(tab), _) => Some(tab.url.clone()),
            (None, Some(_)) if bound.only_requests() && last_run == Some(LastRun::Succeeded) => {
                None
            }
            (None, _) => Some(format!("{site}/")),
        };
        if let Some(tab) = usable {
            self.begin_recipe(id, tab.id, Place::Own(start));
            return Ok(());
        }
        self.effects.extend(own.map(|tab| Effect::Touch(permit.clone(), Touch::CloseTab(tab.id))));
        self.placing_mut(id)
            .into_iter()
            .for_each(|it| it.wait = Wait::NewTab(Place::Own(start.clone())));
        self.start_visit(
            permit.clone(),
            BLANK.into(),
            container,
            Purpose::Recipe(id, permit.into_origin()),
        );
        Ok(())
    }

    pub(crate) fn take_own_tab(&mut self, id: CallId, site: Origin, tab: Result<TabId, NoTab>) {
        if let Ok(tab) = tab {
            self.recipes
                .own_tabs
                .insert(site, OwnTab { tab, used_at: self.now, last_run: LastRun::Failed });
        }
        let Some(Placing { wait: Wait::NewTab(place), .. }) = self.placing_mut(id) else { return };
        match (tab, place.clone()) {
            (Ok(tab), place) => self.begin_recipe(id, tab, place),
            (Err(why), _) => self.cut_short(id, FailureKind::Unavailable, &why.message()),
        }
    }

    fn begin_recipe(&mut self, id: CallId, tab: TabId, place: Place) {
        let Some(Stage::Placing(placing)) = self.take_stage(id) else { return };
        let job = RecipeJob { is_in_own_tab: place != Place::Borrowed, ..placing.job };
        let own = self.recipes.own_tabs.values_mut().filter(|own| own.tab == tab);
        own.for_each(|own| own.last_run = LastRun::Unfinished);
        self.follow_recipe(id, tab, job, placing.bound, place);
    }
}

fn last_used<'a>(
    tabs: impl Iterator<Item = &'a TabInfo> + Clone,
) -> Result<Option<&'a TabInfo>, Failure> {
    if tabs.clone().zip(tabs.clone().skip(1)).any(|(one, next)| one.container != next.container) {
        let message = "The site is open in several containers, which may be signed in to different \
                       accounts. The tool did not run. Name a tab in call_tool, or close the others.";
        return Err(Failure::new(FailureKind::InvalidArguments, message));
    }
    Ok(tabs.max_by_key(|tab| (tab.active, tab.last_accessed as u64)))
}
