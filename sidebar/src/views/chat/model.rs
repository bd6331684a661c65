//! The form for the provider, the model, the key and the limits.

use std::ops::RangeInclusive;

use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use tabmux_agent::{
    settings::{Endpoint, Limits, Profile, Provider},
    wire::{Request, model_names},
};
use web_sys::{Event, SubmitEvent};

use super::{
    fetch::{self, Failure},
    session::Chat,
    show_conversation,
};
use crate::{
    dom, task,
    widgets::{Tone, dropdown, notice, text_button},
};

const MODELS_ID: &str = "chat-models";

#[derive(Clone, Copy)]
struct Form {
    chat: Chat,
    provider: Signal<Provider>,
    base_url: Signal<String>,
    key: Signal<String>,
    model: Signal<String>,
    limits: Signal<Limits>,
    models: Signal<Vec<String>>,
    verdict: Signal<Option<(Tone, String)>>,
}

impl Form {
    fn choose(self, provider: Provider) {
        let profile = self.chat.settings.with(|settings| settings.profile(provider));
        self.provider.set(provider);
        self.base_url.set(profile.base_url);
        self.model.set(profile.model);
        self.key.set(self.chat.keys.with(|keys| keys.get(&provider).cloned()).unwrap_or_default());
        self.models.set(Vec::new());
        self.verdict.set(None);
    }

    fn endpoint(self) -> Result<Endpoint, String> {
        let profile =
            Profile { base_url: self.base_url.get_clone(), model: self.model.get_clone() };
        Ok(Endpoint::new(self.provider.get(), &profile, &self.key.get_clone())?)
    }

    async fn list_models(self) -> Result<(), String> {
        let endpoint = self.endpoint()?;
        let host = endpoint.host();
        self.verdict.set(Some((Tone::Plain, format!("Asking {host}…"))));
        let body = fetch::send(Request::models(&endpoint), &endpoint).await;
        let body = body.map_err(|failure| match failure {
            Failure::Refused(refusal) => refusal.explain(&endpoint),
            Failure::Unreachable(why) => why,
        })?;
        let models = model_names(&fetch::text(body).await)
            .ok_or(format!("{host} did not answer with a list of models. Check the base URL."))?;
        if let ([only], "") = (&models[..], endpoint.model.as_str()) {
            self.model.set(only.clone());
        }
        let found = format!("{host} answers. Models to choose from: {}.", models.len());
        self.verdict.set(Some((Tone::Good, found)));
        self.models.set(models);
        Ok(())
    }

    async fn save(self) -> Result<(), String> {
        let Endpoint { provider, base_url, model, key } = self.endpoint()?;
        // The panel of another window may have saved since this one read them.
        let (mut settings, mut keys) = self.chat.storage().settings().await?;
        settings.provider = provider;
        settings.profiles.insert(provider, Profile { base_url, model });
        settings.limits = self.limits.get();
        keys.insert(provider, key);
        self.chat.storage().save_settings(&settings, &keys).await?;
        self.chat.settings.set(settings);
        self.chat.keys.set(keys);
        // This form, whose task this is, goes away with the screen.
        task::detach(async { show_conversation() });
        Ok(())
    }

    fn attempt(self, work: impl Future<Output = Result<(), String>> + 'static) {
        task::spawn(async move {
            if let Err(message) = work.await {
                self.verdict.set(Some((Tone::Error, message)));
            }
        });
    }
}

pub fn view(chat: Chat) -> View {
    let settings = chat.settings.get_clone();
    let state = Form {
        chat,
        provider: Signal::default(),
        base_url: Signal::default(),
        key: Signal::default(),
        model: Signal::default(),
        limits: create_signal(settings.limits),
        models: Signal::default(),
        verdict: Signal::default(),
    };
    state.choose(settings.provider);

    let text = |value| {
        input().attr("autocomplete", "off").attr("spellcheck", "false").bind(bind::value, value)
    };
    let models = move || {
        let choice = |name: String| View::from(option().value(name));
        state.models.get_clone().into_iter().map(choice).collect::<Vec<_>>()
    };
    let model = div().class("line chat-ends").children((
        field("Model", text(state.model).list(MODELS_ID).required(true)),
        text_button("List models", move || state.attempt(state.list_models())),
        datalist().id(MODELS_ID).children(models),
    ));
    let verdict =
        move || state.verdict.get_clone().map(|(tone, text)| notice(tone, p().children(text)));
    let privacy = "The key stays in this browser, out of reach of pages, and goes only to the base \
                   URL. So do your messages and the results of tools.";
    form()
        .class("pad stack chat-form")
        .on(events::submit, move |event: SubmitEvent| {
            event.prevent_default();
            state.attempt(state.save());
        })
        .children((
            field("Provider", provider_choice(state)),
            field("Base URL", text(state.base_url).required(true).placeholder("https://…/v1")),
            field(
                "API key",
                text(state.key).r#type("password").placeholder("A local model needs none"),
            ),
            small().children(privacy),
            model,
            div().attr("role", "status").children(verdict),
            h3().children("Limits"),
            div().class("line chat-ends").children((
                limit(state, "Steps a message", Limits::STEPS, |limits| &mut limits.steps),
                limit(state, "Tools listed", Limits::TOOLS, |limits| &mut limits.tools),
                limit(state, "Result length", Limits::RESULT_LENGTH, |it| &mut it.result_length),
            )),
            div().children(button().class("primary").children("Save")),
        ))
        .into()
}

fn field(name: &'static str, control: impl Into<View>) -> View {
    label().class("field grow").children((name, control.into())).into()
}

fn provider_choice(state: Form) -> View {
    let choices = Provider::ALL.map(|provider| (provider.label().into(), provider));
    dropdown(choices.into(), move || state.provider.get(), move |it| state.choose(it)).into()
}

/// The browser lets no form be sent with a number outside `range`.
fn limit(
    state: Form,
    name: &'static str,
    range: RangeInclusive<usize>,
    place: fn(&mut Limits) -> &mut usize,
) -> View {
    let change = move |event: Event| {
        let number = dom::value_of(&event).parse::<f64>().unwrap_or_default();
        state.limits.update(|limits| *place(limits) = number as usize);
    };
    let control = input()
        .r#type("number")
        .required(true)
        .min(range.start().to_string())
        .max(range.end().to_string())
        .attr("value", place(&mut state.limits.get()).to_string())
        .on(events::input, change);
    field(name, control)
}
