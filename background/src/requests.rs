//! Sorts the requests of panels and commands: most become hub events, the rest are served here.

use std::{cell::RefCell, collections::BTreeMap, future::ready};

use futures::future::{AbortHandle, abortable};
use serde::Serialize;
use tabmux_browser::{Store, damage};
use tabmux_hub::{Asker, Client, CommandRequest, Event, LinkId, RecipeEvent, UserRequest};
use tabmux_protocol::{
    Json, RequestId, host::HostRequest, panel::PanelRequest, script::ScriptRequest,
    server::ToServers,
};
use wasm_bindgen_futures::spawn_local;

use crate::{
    call_log, host,
    inbox::{self, Mail},
    lesson, pages, recorder, scripts, servers, tabs,
};

thread_local! {
    static UNDER_WAY: RefCell<BTreeMap<Asker, AbortHandle>> = RefCell::default();
}

/// Gives what is left for the hub to do, if anything.
#[inline(never)]
pub fn from_host(link: LinkId, id: RequestId, request: HostRequest) -> Option<Event> {
    let asker = Asker { client: Client::Host(link), id };
    let to_hub = move |request| Event::CommandRequest(link, id, request);
    match request {
        HostRequest::Sites => return Some(to_hub(CommandRequest::Sites)),
        HostRequest::SetRule { origin, rule } => {
            return Some(to_hub(CommandRequest::SetRule { origin, tool: None, rule }));
        }
        HostRequest::SetToolRule { origin, tool, rule } => {
            return Some(to_hub(CommandRequest::SetRule { origin, tool: Some(tool), rule }));
        }
        HostRequest::SetControl { origin, on } => {
            return Some(to_hub(CommandRequest::SetControl { origin, on }));
        }
        HostRequest::LastUsed => serve(asker, async { Ok(tabs::last_used().await) }),
        HostRequest::Lint { origin } => start(asker, async move {
            let tabs = tabmux_browser::tabs::all().await?.into_iter().map(tabs::info).collect();
            Ok(to_hub(CommandRequest::Lint { origin, tabs }).into())
        }),
        HostRequest::ProbePages => return Some(to_hub(CommandRequest::ProbePages)),
        HostRequest::Recipe(request) => {
            return Some(Event::Recipes(RecipeEvent::Request(asker, request)));
        }
        HostRequest::Ping => serve(asker, ready(Ok(()))),
        HostRequest::Servers => serve(asker, ready(Ok(servers::status()))),
        HostRequest::Damage => serve(asker, ready(Ok(damage::all()))),
        HostRequest::Script(ScriptRequest::List) => start(asker, async move {
            Ok(to_hub(CommandRequest::ListScripts(scripts::list().await?)).into())
        }),
        HostRequest::Script(ScriptRequest::Remove(name)) => {
            serve(asker, scripts::remove_by_name(name))
        }
        HostRequest::Script(ScriptRequest::Add { source, watching, pass }) => {
            start(asker, async move {
                let (review, reach) = scripts::examine(source, watching, pass).await?;
                Ok(to_hub(CommandRequest::AddScript { review: Box::new(review), reach }).into())
            })
        }
    }
    None
}

#[inline(never)]
pub fn from_panel(link: LinkId, id: RequestId, request: PanelRequest) -> Option<Event> {
    let asker = Asker { client: Client::Panel(link), id };
    let to_hub = |request| Some(Event::UserRequest(link, id, request));
    match request {
        PanelRequest::EditSite { origin, edit } => {
            return to_hub(UserRequest::EditSite { origin, edit });
        }
        PanelRequest::Decide { question, decision } => {
            return to_hub(UserRequest::Decide { question, decision });
        }
        PanelRequest::ControlTab { tab, origin, on } => {
            return to_hub(UserRequest::ControlTab { tab, origin, on });
        }
        PanelRequest::StopControl(is_stopped) => {
            return to_hub(UserRequest::StopControl(is_stopped));
        }
        PanelRequest::SetSettings(settings) => return to_hub(UserRequest::SetSettings(settings)),
        PanelRequest::Export => return to_hub(UserRequest::Export),
        PanelRequest::Rules(sites) => return to_hub(UserRequest::Rules(sites)),
        PanelRequest::RestoreRules(rules) => return to_hub(UserRequest::RestoreRules(rules)),
        PanelRequest::Import(backup) => return to_hub(UserRequest::Import(backup)),
        PanelRequest::Recipe(request) => {
            return Some(Event::Recipes(RecipeEvent::Request(asker, request)));
        }
        PanelRequest::Lesson(request) => serve(asker, lesson::from_panel(request)),
        PanelRequest::LoadLog { before } => serve(asker, call_log::load(link, before)),
        PanelRequest::ClearLog => serve(asker, call_log::clear()),
        PanelRequest::DeleteDamaged(damaged) => {
            serve(asker, async move { Ok(Store::delete_damaged(&damaged).await?) });
        }
        PanelRequest::RetryHost => {
            host::connect();
            serve(asker, ready(Ok(())));
        }
        PanelRequest::RestartServer { key } => {
            serve(asker, ready(servers::tell(ToServers::Restart { key })));
        }
        PanelRequest::SignInToServer { key, on } => {
            serve(asker, ready(servers::tell(ToServers::SignIn { key, on })));
        }
        PanelRequest::SwitchServer { key, on } => {
            serve(asker, ready(servers::tell(ToServers::Switch { key, on })));
        }
        PanelRequest::CheckTab(tab) => serve(asker, async move { Ok(pages::check_tab(tab).await) }),
        PanelRequest::Script(request) => serve(asker, scripts::from_panel(request)),
        PanelRequest::Recording(request) => serve(asker, recorder::from_panel(request)),
    }
    None
}

pub fn withdraw(withdrawn: impl Fn(Asker) -> bool) {
    UNDER_WAY.with_borrow(|tasks| {
        tasks.iter().filter(|(asker, _)| withdrawn(**asker)).for_each(|(_, task)| task.abort());
    });
}

/// Answers the asker with what `work` gives.
pub fn serve<T: Serialize>(asker: Asker, work: impl Future<Output = Result<T, String>> + 'static) {
    start(asker, async move { Ok(Mail::Answer(asker, Ok(Json::of(&work.await?)))) });
}

fn start(asker: Asker, work: impl Future<Output = Result<Mail, String>> + 'static) {
    let (work, handle) = abortable(work);
    UNDER_WAY.with_borrow_mut(|tasks| tasks.insert(asker, handle));
    spawn_local(async move {
        let outcome = work.await.unwrap_or_else(|_| Err("The request was withdrawn.".into()));
        UNDER_WAY.with_borrow_mut(|tasks| tasks.remove(&asker));
        inbox::post(outcome.unwrap_or_else(|message| Mail::Answer(asker, Err(message))));
    });
}
