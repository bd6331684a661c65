//! Sorts the requests of panels and the CLI: most become hub events, the rest are served here.

use std::{cell::RefCell, collections::BTreeMap};

use futures::future::{AbortHandle, abortable};
use tabmux_browser::{Store, damage, typed_site};
use tabmux_hub::{Asker, Client, Event, Request, Ticket};
use tabmux_protocol::{
    Json,
    call::RequestId,
    host::{HostRequest, ToHost},
    panel::{HostStatus, PanelRequest, SiteEdit},
    server::ToServers,
};
use wasm_bindgen_futures::spawn_local;
use web_sys::Url;

use crate::{call_log, host, pages, recorder, scripts, worker};

/// What is left for the hub to do, if anything.
type Sorted = Result<Option<Request>, String>;

thread_local! {
    static UNDER_WAY: RefCell<BTreeMap<Asker, AbortHandle>> = RefCell::default();
}

pub fn from_host(asker: Asker, request: HostRequest, trust_cli: bool) -> Option<Event> {
    to_event(asker, sort_host_request(asker, request, trust_cli))
}

pub fn from_panel(link: Ticket, id: RequestId, request: PanelRequest) -> Option<Event> {
    let asker = Asker { client: Client::Panel(link), id };
    to_event(asker, sort_panel_request(asker, link, request))
}

pub fn withdraw(withdrawn: impl Fn(Asker) -> bool) {
    UNDER_WAY.with_borrow(|tasks| {
        tasks.iter().filter(|(asker, _)| withdrawn(**asker)).for_each(|(_, task)| task.abort());
    });
}

fn to_event(asker: Asker, sorted: Sorted) -> Option<Event> {
    let request = sorted.map_err(|message| worker::answer(asker, Err(message))).ok()??;
    Some(Event::Request(asker, request))
}

fn sort_host_request(asker: Asker, request: HostRequest, trust_cli: bool) -> Sorted {
    Ok(Some(match request {
        HostRequest::Ping => return serve(asker, async { Ok(Json::of(&())) }),
        HostRequest::Script(request) => return serve(asker, scripts::from_cli(request, trust_cli)),
        HostRequest::Damage => return serve(asker, async { Ok(Json::of(&damage::all())) }),
        HostRequest::Sites => Request::Sites,
        HostRequest::SetRule { origin, rule } if trust_cli => {
            Request::EditSite { origin: typed_site(&origin)?, edit: SiteEdit::Rule(rule) }
        }
        HostRequest::SetRule { origin, rule } => {
            Request::ProposeRule { origin: typed_site(&origin)?, rule }
        }
        HostRequest::OpenPage { url } => {
            let parsed = Url::new(url.trim())
                .map_err(|_| format!("{url} is not a full URL, such as https://example.com/."))?;
            Request::OpenPage { url: parsed.href() }
        }
        HostRequest::Lint { origin } => {
            Request::Lint { origin: origin.as_deref().map(typed_site).transpose()? }
        }
        HostRequest::ProbePages => Request::ProbePages,
    }))
}

fn sort_panel_request(asker: Asker, link: Ticket, request: PanelRequest) -> Sorted {
    Ok(Some(match request {
        PanelRequest::EditSite { origin, edit } => {
            Request::EditSite { origin: typed_site(&origin)?, edit }
        }
        PanelRequest::Decide { question, yes } => Request::Decide { question, yes },
        PanelRequest::SetSettings(settings) => Request::SetSettings(settings),
        PanelRequest::Export => Request::Export,
        PanelRequest::Import(backup) => Request::Import(backup),
        PanelRequest::LoadLog => return serve(asker, call_log::load(link)),
        PanelRequest::ClearLog => return serve(asker, call_log::clear()),
        PanelRequest::DeleteDamaged(damaged) => {
            return serve(
                asker,
                async move { Ok(Json::of(&Store::delete_damaged(&damaged).await?)) },
            );
        }
        PanelRequest::RetryHost => {
            host::connect();
            return serve(asker, async { Ok(Json::of(&())) });
        }
        PanelRequest::RestartServer { key } => {
            return serve(asker, async { tell_servers(ToServers::Restart { key }) });
        }
        PanelRequest::SwitchServer { key, on } => {
            return serve(asker, async move { tell_servers(ToServers::Switch { key, on }) });
        }
        PanelRequest::CheckTab(tab) => {
            return serve(asker, async move { Ok(Json::of(&pages::check_tab(tab).await)) });
        }
        PanelRequest::Script(request) => return serve(asker, scripts::from_panel(request)),
        PanelRequest::Recording(request) => return serve(asker, recorder::from_panel(request)),
    }))
}

fn serve(asker: Asker, work: impl Future<Output = Result<Json, String>> + 'static) -> Sorted {
    let (work, handle) = abortable(work);
    UNDER_WAY.with_borrow_mut(|tasks| tasks.insert(asker, handle));
    spawn_local(async move {
        let answer = work.await.unwrap_or_else(|_| Err("The request was withdrawn.".into()));
        UNDER_WAY.with_borrow_mut(|tasks| tasks.remove(&asker));
        worker::answer(asker, answer);
    });
    Ok(None)
}

fn tell_servers(message: ToServers) -> Result<Json, String> {
    if !matches!(host::status(), HostStatus::Connected { .. }) {
        return Err("The native host is not connected.".into());
    }
    host::send([ToHost::Servers(message)]);
    Ok(Json::of(&()))
}
