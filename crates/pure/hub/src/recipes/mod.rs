//! The stored recipes, each site's listed as one provider.

mod requests;
mod review;

use std::{collections::BTreeMap, mem, rc::Rc};

use tabmux_control::recipe;
use tabmux_protocol::{
    Origin,
    recipe::{Recipe, RecipeSummary, StoredRecipe},
    tool::{Problem, Severity},
};

use tabmux_schema::Tool;

pub use self::review::Submission;
use crate::{
    Changes, Client, Effect, Hub, OwnTab, ProviderId, RecipeEvent,
    naming::stable_name,
    provider::{Kind, Provider},
};

#[derive(Default)]
pub struct Recipes {
    sites: BTreeMap<Origin, Shelf>,
    /// While the store is being read, the agents whose first list must wait for it.
    unwelcomed: Option<Vec<Client>>,
    unsaved: BTreeMap<String, Option<StoredRecipe>>,
    pub own_tabs: BTreeMap<Origin, OwnTab>,
}

struct Shelf {
    provider: ProviderId,
    /// Each with why it is broken.
    recipes: BTreeMap<String, (Rc<Recipe>, Option<String>)>,
}

impl Recipes {
    pub fn get(&self, site: &Origin, name: &str) -> Option<&Rc<Recipe>> {
        Some(&self.sites.get(site)?.recipes.get(name)?.0)
    }

    pub fn is_loading(&self) -> bool {
        self.unwelcomed.is_some()
    }

    /// Whether the agent must wait.
    pub fn defer(&mut self, client: Client) -> bool {
        self.unwelcomed.as_mut().map(|waiting| waiting.push(client)).is_some()
    }

    pub fn forget(&mut self, client: Client) {
        self.unwelcomed.iter_mut().for_each(|waiting| waiting.retain(|it| *it != client));
    }

    pub fn summaries(&self, site: &Origin) -> Vec<RecipeSummary> {
        let recipes = self.sites.get(site).into_iter().flat_map(|shelf| shelf.recipes.values());
        recipes.map(|(recipe, broken)| summary(site, recipe, broken.clone())).collect()
    }
}

impl Hub {
    #[inline(never)]
    pub(crate) fn apply_to_recipes(&mut self, event: RecipeEvent) {
        match event {
            RecipeEvent::Loading => self.recipes.unwelcomed = Some(Vec::new()),
            RecipeEvent::Loaded(stored) => {
                stored.into_iter().for_each(|it| self.shelve(it));
                for client in self.recipes.unwelcomed.take().unwrap_or_default() {
                    self.welcome_agent(client);
                }
            }
            RecipeEvent::Request(asker, request) => self.serve_recipes(asker, request),
            RecipeEvent::Saved(then, outcome) => self.note_recipes_saved(then, outcome),
        }
    }

    pub(crate) fn recipe_of(&self, provider: &Provider, tool: &Tool) -> Option<&Rc<Recipe>> {
        self.recipes
            .get(&tool.origin, &tool.definition.name)
            .filter(|_| matches!(provider.kind, Kind::Recipes))
    }

    fn shelve(&mut self, StoredRecipe { site, recipe, broken }: StoredRecipe) {
        let shelf = self.recipes.sites.entry(site.clone()).or_insert_with(|| Shelf {
            provider: self
                .registry
                .remember(Provider::new(site.clone(), Kind::Recipes), Vec::new()),
            recipes: BTreeMap::new(),
        });
        self.registry.change_tools(shelf.provider, vec![recipe::definition(&recipe)], &[]);
        let name = stable_name(&site, &recipe.name);
        if let Some(provider) = self.registry.get_mut(shelf.provider) {
            provider.result_problems.remove(&name);
            provider
                .result_problems
                .extend(broken.as_deref().map(|why| (name.clone(), problem(why))));
        }
        self.registry.stale.names.insert(name);
        shelf.recipes.insert(recipe.name.clone(), (Rc::new(recipe), broken));
    }

    fn put_recipe(&mut self, stored: StoredRecipe) {
        let key = StoredRecipe::key(&stored.site, &stored.recipe.name);
        self.recipes.unsaved.insert(key, Some(stored.clone()));
        self.shelve(stored);
    }

    fn remove_recipe(&mut self, site: &Origin, name: &str) {
        let Some(shelf) = self.recipes.sites.get_mut(site) else { return };
        self.recipes.unsaved.insert(StoredRecipe::key(site, name), None);
        shelf.recipes.remove(name);
        self.registry.change_tools(shelf.provider, Vec::new(), &[name.to_owned()]);
        if shelf.recipes.is_empty() {
            self.registry.remove(shelf.provider);
            self.recipes.sites.remove(site);
        }
    }

    fn unsaved_changes(&mut self) -> Changes {
        Changes {
            recipes: mem::take(&mut self.recipes.unsaved),
            ..self.access.records.take_unsaved()
        }
    }

    /// A run of an earlier version says nothing of the present one.
    pub(crate) fn mark_recipe(&mut self, site: &Origin, ran: &Rc<Recipe>, broken: Option<String>) {
        let known = self.recipes.sites.get(site).and_then(|shelf| shelf.recipes.get(&ran.name));
        if known.is_some_and(|(recipe, mark)| Rc::ptr_eq(recipe, ran) && *mark != broken) {
            self.put_recipe(StoredRecipe {
                site: site.clone(),
                recipe: Recipe::clone(ran),
                broken,
            });
            self.publish();
            let changes = self.unsaved_changes();
            self.effects.push(Effect::Save(changes, None));
        }
    }
}

fn summary(site: &Origin, recipe: &Recipe, broken: Option<String>) -> RecipeSummary {
    RecipeSummary {
        site: site.clone(),
        name: recipe.name.clone(),
        listed_as: stable_name(site, &recipe.name),
        description: recipe.description.clone(),
        broken,
    }
}

fn problem(why: &str) -> Problem {
    Problem {
        severity: Severity::Warning,
        code: "broken-recipe".into(),
        message: format!("Its last run failed. {why}"),
        fix: "Sign in to the site or, if it has changed, edit or record the recipe again.".into(),
    }
}
