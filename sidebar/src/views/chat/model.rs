//! The form for the provider, the model, the key and the limits.

use std::ops::RangeInclusive;

use sycamore::{
    prelude::*,
    web::{events, tags::*},
};
use tabmux_agent::{
    settings::{Endpoint, Limits, Profile, Provider, Settings},
    wire::{Request, model_names},
};
use web_sys::{Event, SubmitEvent};

use super::{
    fetch::{self, Failure},
    session::Chat,
    show_conversation,
    storage::Secrets,
};
use crate::{
    dom, drafts, task,
    widgets::{Tone, dropdown, notice, text_button},
};

const MODELS_ID: &str = "chat-models";

const KEPT_AS: &str = "the model settings";
const PRIVACY: &str = "The key stays in this browser, out of reach of pages, and goes only to the base \
                       URL. So do your messages and the results of tools.";
const OLLAMA: &str = "Ollama silently cuts a prompt to its context, which may be just 4,096 tokens. Start \
                      it with OLLAMA_CONTEXT_LENGTH=32768 or more, and give that as Context below.";

#[derive(Clone, Copy)]
struct Form {
    chat: Chat,
    /// As they would be saved. Secrets are in no draft.
    settings: Signal<Settings>,
    secrets: Signal<Secrets>,
    models: Signal<Vec<String>>,
    verdict: Signal<Option<(Tone, String)>>,
}

impl Form {
    fn provider(self) -> Provider {
        self.settings.with(|settings| settings.provider)
    }

    fn profile(self) -> Profile {
        self.settings.with(|settings| settings.profile(settings.provider))
    }

    fn edit(self, change: impl FnOnce(&mut Profile)) {
        let mut profile = self.profile();
        change(&mut profile);
        self.settings.update(|settings| settings.profiles.insert(settings.provider, profile));
    }

    fn choose(self, provider: Provider) {
        self.settings.update(|settings| settings.provider = provider);
        self.models.set(Vec::new());
        self.verdict.set(None);
    }

    fn endpoint(self) -> Result<Endpoint, String> {
        let (key, headers) = self.secrets.with(|secrets| secrets.of(self.provider()));
        Ok(Endpoint::new(self.provider(), &self.profile(), &key, &headers)?)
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
            self.edit(|it| it.model.clone_from(only));
        }
        let found = format!("{host} answers. Models to choose from: {}.", models.len());
        self.verdict.set(Some((Tone::Good, found)));
        self.models.set(models);
        Ok(())
    }

    async fn save(self) -> Result<(), String> {
        let Endpoint { provider, base_url, model, key, .. } = self.endpoint()?;
        // The panel of another window may have saved since this one read them.
        let (mut settings, mut secrets) = self.chat.storage().settings().await?;
        (settings.provider, settings.limits) = (provider, self.settings.with(|it| it.limits));
        settings.profiles.insert(provider, Profile { base_url, model, ..self.profile() });
        secrets.keys.insert(provider, key);
        secrets.headers.insert(provider, self.secrets.with(|it| it.of(provider).1));
        self.chat.storage().save_settings(&settings, &secrets).await?;
        self.chat.settings.set(settings);
        self.chat.secrets.set(secrets);
        drafts::forget(KEPT_AS);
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
    let state = Form {
        chat,
        settings: drafts::signal(KEPT_AS, chat.settings.get_clone()),
        secrets: create_signal(chat.secrets.get_clone()),
        models: Signal::default(),
        verdict: Signal::default(),
    };
    let text = move |part: fn(&mut Profile) -> &mut String| {
        plain_input(
            move || part(&mut state.profile()).clone(),
            move |typed| state.edit(|it| *part(it) = typed),
        )
    };
    let secret = move || state.secrets.with(|secrets| secrets.of(state.provider()));
    let key = plain_input(
        move || secret().0,
        move |key| drop(state.secrets.update(|it| it.keys.insert(state.provider(), key))),
    );
    let set_headers = move |event: Event| {
        drop(state.secrets.update(|it| it.headers.insert(state.provider(), dom::value_of(&event))))
    };
    let headers = textarea()
        .class("mono")
        .attr("spellcheck", "false")
        .placeholder("anthropic-workspace-id: …");
    let headers = headers.prop("value", move || secret().1).on(events::input, set_headers);
    let tokens = move |range, usual: String, part: fn(&mut Profile) -> &mut Option<usize>| {
        number(
            range,
            move || *part(&mut state.profile()),
            move |typed| state.edit(|it| *part(it) = typed),
        )
        .placeholder(usual)
    };
    let models = move || {
        let choice = |name: String| View::from(option().value(name));
        state.models.get_clone().into_iter().map(choice).collect::<Vec<_>>()
    };
    let model = div().class("line chat-ends").children((
        field("Model", text(|it| &mut it.model).list(MODELS_ID).required(true)),
        text_button("List models", move || state.attempt(state.list_models())),
        datalist().id(MODELS_ID).children(models),
    ));
    let verdict =
        move || state.verdict.get_clone().map(|(tone, text)| notice(tone, p().children(text)));
    let ollama = move || (state.provider() == Provider::Ollama).then(|| notice(Tone::Info, OLLAMA));
    form()
        .class("pad stack chat-form")
        .on(events::submit, move |event: SubmitEvent| {
            event.prevent_default();
            state.attempt(state.save());
        })
        .children((
            field("Provider", provider_choice(state)),
            field(
                "Base URL",
                text(|it| &mut it.base_url).required(true).placeholder("https://…/v1"),
            ),
            field("API key", key.r#type("password").placeholder("A local model needs none")),
            small().children(PRIVACY),
            (field("Extra headers, one a line", headers), model, ollama),
            div().attr("role", "status").children(verdict),
            h3().children("Limits"),
            div().class("line chat-ends").children((
                field(
                    "Context, in tokens",
                    tokens(
                        Profile::CONTEXT_TOKENS,
                        Profile::USUAL_CONTEXT_TOKENS.to_string(),
                        |it| &mut it.context_tokens,
                    ),
                ),
                field(
                    "Answer, in tokens",
                    tokens(Profile::ANSWER_TOKENS, "The usual".into(), |it| &mut it.answer_tokens),
                ),
            )),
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
    dropdown(choices.into(), move || state.provider(), move |it| state.choose(it)).into()
}

fn plain_input(
    value: impl Fn() -> String + 'static,
    on_input: impl Fn(String) + 'static,
) -> HtmlInput {
    let control =
        input().attr("autocomplete", "off").attr("spellcheck", "false").prop("value", value);
    control.on(events::input, move |event: Event| on_input(dom::value_of(&event)))
}

/// The browser lets no form be sent with a number outside `range`.
fn number(
    range: RangeInclusive<usize>,
    value: impl Fn() -> Option<usize> + 'static,
    on_change: impl Fn(Option<usize>) + 'static,
) -> HtmlInput {
    let control =
        input().r#type("number").min(range.start().to_string()).max(range.end().to_string());
    let value = create_selector(value);
    let control =
        control.prop("value", move || value.get().map(|it| it.to_string()).unwrap_or_default());
    control.on(events::change, move |event: Event| {
        on_change(dom::value_of(&event).parse::<f64>().ok().map(|it| it as usize))
    })
}

fn limit(
    state: Form,
    name: &'static str,
    range: RangeInclusive<usize>,
    place: fn(&mut Limits) -> &mut usize,
) -> View {
    let value = move || Some(*place(&mut state.settings.with(|it| it.limits)));
    let change = move |typed: Option<usize>| {
        state.settings.update(|it| *place(&mut it.limits) = typed.unwrap_or_default())
    };
    field(name, number(range, value, change).required(true))
}
