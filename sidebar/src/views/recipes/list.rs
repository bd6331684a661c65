//! The stored recipes, site by site.

use sycamore::{
    prelude::*,
    web::{IndexedProps, tags::*},
};
use tabmux_inspector::words::site_label;
use tabmux_protocol::{
    Origin,
    recipe::{RecipeFile, RecipeRequest, RecipeSummary},
};

use super::{add, ask, attempt, editor, record_button};
use crate::{
    dom,
    route::Page,
    state::app,
    undo,
    widgets::{Icon, Tone, badge, empty, icon_button, notice, text_button},
};

pub fn view() -> View {
    let shelves = create_selector(|| {
        let sites = app().sites.get_clone();
        let with_recipes = sites.values().filter(|site| !site.recipes.is_empty());
        with_recipes.map(|site| site.origin.clone()).collect::<Vec<_>>()
    });
    let toolbar = div().class("toolbar").children((
        record_button().class("primary"),
        span().class("grow"),
        icon_button(Icon::Upload, "Import recipes", || attempt(import())),
    ));
    let nothing = move || {
        let next = "Press Record and do a task once in the tab beside this panel. Agents can then \
                    call it as a tool, with no control of the site.";
        shelves.with(Vec::is_empty).then(|| empty("No recipes yet", next))
    };
    let sites = Indexed(IndexedProps::builder().list(shelves).view(shelf).build());
    (toolbar, div().class("scroll").children((sites, nothing))).into()
}

async fn import() -> Result<(), String> {
    let Some(file) = dom::pick_file(".json").await else { return Ok(()) };
    add(file.text, None).await.map_err(|why| format!("{}: {why}", file.name))
}

fn shelf(site: Origin) -> View {
    let (label, origin) = (site_label(&site), site.clone());
    let recipes = create_selector(move || {
        app().site(&origin).map(|it| it.recipes.clone()).unwrap_or_default()
    });
    let file_name = format!("{}.recipes.json", label.replace(':', "_"));
    let export = icon_button(Icon::Download, format!("Export the recipes of {label}"), move || {
        let (request, file_name) =
            (RecipeRequest::Export { site: site.clone(), name: None }, file_name.clone());
        attempt(async move {
            ask(request).await.map(|file: RecipeFile| dom::download(&file_name, &file.text()))
        });
    });
    let rows = Indexed(IndexedProps::builder().list(recipes).view(row).build());
    let heading =
        div().class("toolbar shelf").children((h2().class("grow clip").children(label), export));
    (heading, ul().class("scripts").children(rows)).into()
}

fn row(recipe: RecipeSummary) -> View {
    let RecipeSummary { name, listed_as, description, broken, .. } = recipe.clone();
    let action = |text: &'static str, act: fn(RecipeSummary)| -> View {
        let recipe = recipe.clone();
        text_button(text, move || act(recipe.clone()))
            .attr("aria-label", format!("{text} {name}"))
            .into()
    };
    let heading = div().class("line").children((
        h3().class("clip").children(name.clone()),
        broken.is_some().then(|| badge(Tone::Warning, "broken")),
    ));
    let actions = div().class("cluster").children((
        text_button("Try", move || Page::Tools.open(&listed_as))
            .attr("aria-label", format!("Try {name}")),
        action("Rename", |it| attempt(rename(it))),
        action("Edit", |it| attempt(editor::open(it))),
        action("Delete", delete),
    ));
    let trouble = broken.map(|why| notice(Tone::Warning, why));
    li().class("script").children((heading, p().children(description), trouble, actions)).into()
}

async fn rename(RecipeSummary { site, name, .. }: RecipeSummary) -> Result<(), String> {
    let typed = window().prompt_with_message_and_default("The tool's new name", &name);
    let Some(new) = typed.ok().flatten().filter(|new| new.trim() != name) else { return Ok(()) };
    let mut file: RecipeFile =
        ask(RecipeRequest::Export { site: site.clone(), name: Some(name.clone()) }).await?;
    file.tools.iter_mut().for_each(|tool| tool.name = new.trim().into());
    add(file.text(), Some((site, name))).await
}

fn delete(RecipeSummary { site, name, .. }: RecipeSummary) {
    undo::perform(format!("Deleted {name}."), async move {
        let file =
            ask(RecipeRequest::Export { site: site.clone(), name: Some(name.clone()) }).await?;
        ask::<()>(RecipeRequest::Remove { site, names: vec![name] }).await?;
        Ok(ask(RecipeRequest::Reinstate(file)))
    });
}
