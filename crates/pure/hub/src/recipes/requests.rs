//! What commands and the panel ask about recipes.

use tabmux_control::recipe;
use tabmux_protocol::{
    Json, Origin,
    call::Caller,
    recipe::{Recipe, RecipeFile, RecipeRequest},
};

use super::{Submission, summary};
use crate::{AfterSaving, Asker, Client, Effect, Hub, Permit, access::Action};

impl Hub {
    pub(super) fn serve_recipes(&mut self, asker: Asker, request: RecipeRequest) {
        let answer = match request {
            _ if self.recipes.is_loading() => {
                Err("The recipes are still being read. Try again.".into())
            }
            RecipeRequest::Add { text, site, replaces } => {
                match self.add_recipes(asker, &text, site, replaces) {
                    Ok(()) => return,
                    Err(why) => Err(why),
                }
            }
            RecipeRequest::Reinstate(file) => match self.reinstate_recipes(asker, file) {
                Ok(()) => return,
                Err(why) => Err(why),
            },
            RecipeRequest::List => {
                let permits = self
                    .recipes
                    .sites
                    .keys()
                    .filter_map(|site| self.shelf_permit(asker, site).ok());
                let all: Vec<_> =
                    permits.flat_map(|it| self.recipes.summaries(it.origin())).collect();
                Ok(Json::of(&all))
            }
            RecipeRequest::Export { site, name } => self.shelf_permit(asker, &site).map(|permit| {
                let recipes = self.recipes.sites[permit.origin()].recipes.values();
                let recipes =
                    recipes.filter(|(it, _)| name.as_ref().is_none_or(|name| *name == it.name));
                let tools = recipes.map(|(it, _)| Recipe::clone(it)).collect();
                Json::of(&RecipeFile::of(permit.into_origin(), tools))
            }),
            RecipeRequest::Remove { site, names } => match self.shelf_permit(asker, &site) {
                Ok(permit) => {
                    names.iter().for_each(|name| self.remove_recipe(permit.origin(), name));
                    return self.save_recipes(AfterSaving::Answer(asker, Json::of(&())));
                }
                Err(why) => Err(why),
            },
        };
        self.effects.push(Effect::Answer(asker, answer));
    }

    fn shelf_permit(&self, asker: Asker, site: &Origin) -> Result<Permit, String> {
        let permit = self.access.permit(asker.client.into(), Action::ManageRecipes, site);
        let permit = permit.filter(|_| self.recipes.sites.contains_key(site));
        permit.ok_or_else(|| format!("{site} has no recipes, or is not allowed."))
    }

    fn add_recipes(
        &mut self,
        asker: Asker,
        text: &str,
        site: Option<Origin>,
        replaces: Option<(Origin, String)>,
    ) -> Result<(), String> {
        let file =
            recipe::read_file(text, site, self.profile.normalise).map_err(|why| why + ".")?;
        let added: Vec<_> = file.tools.iter().map(|it| summary(&file.site, it, None)).collect();
        let then = AfterSaving::Answer(asker, Json::of(&added));
        let caller = matches!(asker.client, Client::Panel(_)).then_some(Caller::Panel);
        // A file for another site is a copy.
        let replaces = replaces.filter(|(site, _)| caller.is_some() && *site == file.site);
        self.propose_recipes(asker.client.into(), Submission { file, replaces, caller, then })
            .map(drop)
    }
}
