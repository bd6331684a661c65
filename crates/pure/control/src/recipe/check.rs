//! What a recipe must be before it is put to the user. Each error names its place.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use tabmux_protocol::{
    Json, Origin,
    control::Upload,
    file,
    limits::{DEFINITION_BYTES, RECIPE_FILE_BYTES, STEPS, TOOLS_PER_FRAME},
    origin::Normalise,
    recipe::{Recipe, RecipeFile},
    step::Step,
    text::shortened,
};

use super::{
    Inputs, bind,
    template::{self, Values},
};
use crate::words::quoted;

const NAME_CHARS: usize = 64;

/// Its tools are read one by one, for the sake of their places.
#[derive(Deserialize)]
struct Outside {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[serde(rename = "version")]
    _version: u32,
    site: String,
    tools: Vec<Value>,
}

pub fn read_file(
    text: &str,
    other_site: Option<Origin>,
    normalise: Normalise,
) -> Result<RecipeFile, String> {
    if text.len() > RECIPE_FILE_BYTES {
        return Err(format!("it passes the limit of {} MB", RECIPE_FILE_BYTES >> 20));
    }
    let Outside { site, mut tools, .. } =
        file::read(&file::open(text, RecipeFile::VERSION, &["tools"])?)?;
    let site = Origin::typed(other_site.as_deref().unwrap_or(&site), normalise)
        .ok()
        .filter(Origin::is_web);
    let site = site.ok_or("`site` must be one origin, such as https://example.com")?;
    if !(1..=TOOLS_PER_FRAME).contains(&tools.len()) {
        return Err(format!("`tools` must have from 1 to {TOOLS_PER_FRAME}"));
    }
    let steps = tools.iter_mut().filter_map(|tool| tool.get_mut("steps")?.as_array_mut()).flatten();
    for verb in steps.filter_map(|step| step.get_mut("do")) {
        if let Value::String(verb) = verb {
            *verb = verb.trim().to_lowercase();
        }
    }
    let mut names = BTreeSet::new();
    let mut read = |tool: &Value| {
        for (index, step) in tool["steps"].as_array().into_iter().flatten().enumerate() {
            file::read::<Step>(step).map_err(|why| in_step(index, &why))?;
        }
        let recipe: Recipe = file::read(tool)?;
        check(&site, &recipe)?;
        match names.insert(recipe.name.clone()) {
            true => Ok(recipe),
            false => Err("an earlier tool has the same name".to_owned()),
        }
    };
    let placed = |(index, tool): (usize, &Value)| {
        let name =
            tool["name"].as_str().map(|it| format!(" {}", quoted(&shortened(it, NAME_CHARS))));
        read(tool).map_err(|why| format!("tools[{index}]{}: {why}", name.unwrap_or_default()))
    };
    let tools = tools.iter().enumerate().map(placed).collect::<Result<_, _>>()?;
    Ok(RecipeFile::of(site, tools))
}

fn in_step(index: usize, why: &str) -> String {
    format!("steps[{index}] (step {}): {}", index + 1, shortened(why, 400))
}

pub fn check(site: &Origin, recipe: &Recipe) -> Result<(), String> {
    let is_plain = |it: u8| it.is_ascii_alphanumeric() || b"_-.".contains(&it);
    if !(1..=NAME_CHARS).contains(&recipe.name.len()) || !recipe.name.bytes().all(is_plain) {
        return Err(format!(
            "`name` must be from 1 to {NAME_CHARS} letters, digits, `_`, `-` or `.`"
        ));
    }
    if recipe.description.trim().is_empty() {
        return Err("`description` must say what the tool does".into());
    }
    if !(1..=STEPS).contains(&recipe.steps.len()) {
        return Err(format!("`steps` must have from 1 to {STEPS}"));
    }
    // Its definition is a little longer than its name, description and schema.
    if Json::of(recipe).text().len() + 100 > DEFINITION_BYTES {
        return Err(format!("it passes the limit of {} KB", DEFINITION_BYTES / 1024));
    }
    if recipe.input_schema.as_ref().is_some_and(|it| !it.text().starts_with('{')) {
        return Err("`inputSchema` must be an object".into());
    }
    let declared = Inputs::of(recipe).declared;
    let sample =
        |schema: &Value| if schema["type"] == "boolean" { true.into() } else { "x".into() };
    let values = Values(declared.iter().map(|(name, it)| (name.clone(), sample(it))).collect());
    let file = Upload { name: "x".into(), media_type: String::new(), base64: String::new() };
    let files: Vec<_> = declared.keys().map(|name| (&**name, file.clone())).collect();
    let mut keys = BTreeSet::from(["url"]);
    for (index, step) in recipe.steps.iter().enumerate() {
        let undeclared =
            template::inputs_of(step).into_iter().find(|it| !declared.contains_key(it));
        let checked = match (undeclared, step.key.as_deref()) {
            (Some(name), _) => {
                Err(format!("{{{{{name}}}}} is not among the properties of `inputSchema`"))
            }
            (_, Some(key)) if key.is_empty() || !keys.insert(key) => {
                Err(format!("`as` needs a name of its own, and {} is none", quoted(key)))
            }
            _ => bind::deed(site, step, &values, &files).map(drop),
        };
        checked.map_err(|why| in_step(index, &why))?;
    }
    Ok(())
}
