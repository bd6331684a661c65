//! The stored recipes. They are read beside the worker's start, which does not wait for them.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use tabmux_browser::{Error, Result, Store, damage};
use tabmux_hub::{Event, RecipeEvent};
use tabmux_protocol::{recipe::StoredRecipe, stored};
use wasm_bindgen_futures::spawn_local;

use crate::inbox;

thread_local! {
    static STORE: RefCell<Option<Rc<Store>>> = RefCell::default();
}

pub fn load() {
    inbox::post(Event::Recipes(RecipeEvent::Loading));
    spawn_local(async {
        let report =
            |error: &_| damage::report_store(stored::RECIPES.name, error, "None is offered.");
        let recipes = read().await.inspect_err(report).unwrap_or_default();
        inbox::post(Event::Recipes(RecipeEvent::Loaded(recipes)));
    });
}

async fn read() -> Result<Vec<StoredRecipe>> {
    let store = Store::open(&stored::RECIPES).await?;
    let in_place =
        |key: &str, it: StoredRecipe| match key == StoredRecipe::key(&it.site, &it.recipe.name) {
            true => Ok(it),
            false => Err("it names another recipe".into()),
        };
    let records = store.all(in_place).await?;
    STORE.set(Some(Rc::new(store)));
    Ok(records.whole)
}

pub async fn write(changes: &BTreeMap<String, Option<StoredRecipe>>) -> Result<()> {
    match STORE.with_borrow(Clone::clone) {
        _ if changes.is_empty() => Ok(()),
        Some(store) => store.change(changes).await,
        None => Err(Error("its store could not be opened".into())),
    }
}
