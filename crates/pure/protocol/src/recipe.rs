//! Recipes: reviewed lists of steps that are offered as a site's tools.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Json, Origin, call::Caller, step::Step};

/// What users import and export. `docs/recipe.schema.json` describes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecipeFile {
    pub version: u32,
    pub site: Origin,
    pub tools: Vec<Recipe>,
}

impl RecipeFile {
    pub const VERSION: u32 = 1;

    pub fn of(site: Origin, tools: Vec<Recipe>) -> Self {
        Self { version: Self::VERSION, site, tools }
    }

    /// For people to read and edit.
    pub fn text(&self) -> String {
        format!("{:#}", Json::of(self).parse::<Value>().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipe {
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Json>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredRecipe {
    pub site: Origin,
    pub recipe: Recipe,
    /// Why its last run failed, if that was the site's doing.
    pub broken: Option<String>,
}

impl StoredRecipe {
    pub fn key(site: &Origin, name: &str) -> String {
        format!("{site} {name}")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecipeSummary {
    pub site: Origin,
    pub name: String,
    /// The name under which agents get it.
    pub listed_as: String,
    pub description: String,
    pub broken: Option<String>,
}

/// What a command must know of a tool that is a recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecipeCall {
    pub steps: usize,
    /// The inputs that name files to upload.
    pub files: Vec<String>,
}

impl RecipeCall {
    /// Each path that the arguments name, with its input. The files travel in this order.
    pub fn paths(&self, arguments: &Json) -> Vec<(&str, String)> {
        let given = if self.files.is_empty() { None } else { arguments.parse::<Value>().ok() };
        let given = given.unwrap_or_default();
        let mut paths = Vec::new();
        for input in &self.files {
            let value = &given[input];
            let each = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            paths.extend(each.iter().filter_map(|it| Some((&**input, it.as_str()?.into()))));
        }
        paths
    }
}

/// From a command or the panel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RecipeRequest {
    /// Puts a file's tools before the user. Answers their [`RecipeSummary`]s once they are stored.
    Add {
        text: String,
        /// In place of the file's.
        site: Option<Origin>,
        /// The tool that was edited, which goes even if the file gives it another name.
        replaces: Option<(Origin, String)>,
    },
    /// Answers a list of [`RecipeSummary`].
    List,
    /// Answers a [`RecipeFile`]: with this tool alone, or with all of the site's.
    Export {
        site: Origin,
        name: Option<String>,
    },
    Remove {
        site: Origin,
        names: Vec<String>,
    },
    /// From the panel alone: undoes a removal, with no review.
    Reinstate(RecipeFile),
}

/// What the user must agree to before recipes are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecipeReview {
    /// `None` for a command.
    pub caller: Option<Caller>,
    pub site: Origin,
    /// Each with the one that it replaces.
    pub tools: Vec<(Account, Option<Account>)>,
}

/// A recipe in plain words, with nothing left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub name: String,
    pub description: String,
    pub inputs: Vec<String>,
    pub steps: Vec<String>,
    pub returns: Vec<String>,
    pub cautions: Vec<String>,
}

impl Account {
    pub fn lines(&self) -> impl Iterator<Item = &String> {
        let lists = [&self.inputs, &self.steps, &self.returns].into_iter().flatten();
        [&self.name, &self.description].into_iter().chain(lists)
    }
}
