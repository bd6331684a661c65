//! The ports of running scripts.
//!
//! A port is named `<purpose> <revision> <secret>`. Without the secret it can only report its errors and its start.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::{FutureExt, future::RemoteHandle};
use tabmux_browser::{OpenPort, Port};
use tabmux_hub::{Event, LinkId, ScriptEvent};
use tabmux_protocol::{
    Origin, RequestId, batch,
    page::Signal,
    script::{Entry, FromScript, HttpRequest, ToScript},
};
use wasm_bindgen_futures::spawn_local;

use super::{
    catalog::{self, Installed},
    errors, values, xhr,
};
use crate::{
    inbox,
    pages::{self, UserscriptPort},
};

/// One script in one document.
struct Instance {
    link: OpenPort,
    installed: Rc<Installed>,
    has_secret: bool,
    site: Option<Origin>,
    is_in_container: bool,
    /// Dropping one aborts it.
    fetches: RefCell<BTreeMap<RequestId, RemoteHandle<()>>>,
}

thread_local! {
    static INSTANCES: RefCell<BTreeMap<LinkId, Rc<Instance>>> = RefCell::default();
    /// With the revision of each.
    static TOOL_PORTS: RefCell<Vec<(String, UserscriptPort)>> = RefCell::default();
}

/// A port from `onUserScriptConnect`.
pub fn accept(port: Port) {
    spawn_local(async move {
        if catalog::open().await.is_err() {
            return port.close();
        }
        let name = port.name();
        let [purpose, revision, secret] = name.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return port.close();
        };
        let installed = catalog::running(revision);
        let has_secret = installed.as_ref().is_some_and(|known| known.record.secret == secret);
        match (purpose, installed) {
            ("script", Some(installed)) => serve(port, installed, has_secret).await,
            ("script", None) => drop(port.listen(drop, drop).map(|link| retire(&link))),
            ("tools", Some(installed)) if has_secret => serve_tools(port, &installed),
            _ => drop(port.listen(drop, drop).map(|link| link.send([Signal::Refused]))),
        }
    });
}

/// Ends the ports of every revision that is no longer the running one.
pub fn retire_replaced() {
    let is_replaced =
        |instance: &Rc<Instance>| catalog::running(&instance.installed.record.revision).is_none();
    let replaced: Vec<_> = INSTANCES
        .with_borrow_mut(|all| all.extract_if(.., |_, instance| is_replaced(instance)).collect());
    replaced.iter().for_each(|(_, instance)| retire(&instance.link));
    let mut tool_ports = TOOL_PORTS.take();
    tool_ports.retain(|(revision, _)| catalog::running(revision).is_some());
    TOOL_PORTS.set(tool_ports);
}

fn retire(link: &OpenPort) {
    link.post([ToScript::Retire]);
}

fn serve_tools(port: Port, installed: &Installed) {
    let port = pages::accept_userscript(port, installed.script.name.clone());
    TOOL_PORTS.with_borrow_mut(|ports| {
        ports.retain(|(_, port)| port.is_open());
        ports.push((installed.record.revision.clone(), port));
    });
}

async fn serve(port: Port, installed: Rc<Installed>, has_secret: bool) {
    let link_id = inbox::new_link();
    let sender = port.sender();
    let site = sender.site();
    let is_in_container = sender.tab.is_some_and(|tab| tab.container().is_some());
    let Ok(link) = port.listen(move |batch| receive(link_id, &batch), move |_| close(link_id))
    else {
        return;
    };
    let fetches = RefCell::default();
    let instance =
        Rc::new(Instance { link, installed, has_secret, site, is_in_container, fetches });
    INSTANCES.with_borrow_mut(|all| all.insert(link_id, instance.clone()));
    let values = match instance.reads_values() {
        true => values::all(&instance.installed.record.id).await,
        false => Ok(Vec::new()),
    };
    // A script that started without its values would overwrite them.
    let Ok(values) = values.inspect_err(|error| instance.report(error, None)) else { return };
    if instance.link.send(values.into_iter().map(ToScript::Value).chain([ToScript::Ready])).is_err()
    {
        close(link_id);
    }
}

fn close(link_id: LinkId) {
    let closed = INSTANCES.with_borrow_mut(|all| all.remove(&link_id));
    drop(closed);
}

fn receive(link_id: LinkId, batch: &str) {
    let Some(instance) = INSTANCES.with_borrow(|all| all.get(&link_id).cloned()) else { return };
    let grants = &instance.installed.script.grants;
    for message in batch::decode(batch) {
        match message {
            FromScript::Error { message, line } => instance.report(&message, line),
            FromScript::Started { tools } => {
                let revision = instance.installed.record.revision.clone();
                let site = instance.site.clone().unwrap_or_default();
                inbox::post(Event::Script(ScriptEvent::Started { revision, site, tools }));
            }
            _ if !instance.has_secret => {
                log::warn!("skipped a message without its script's secret")
            }
            FromScript::Store { id, entry } if grants.writes_values() => {
                spawn_local(instance.clone().store(id, entry));
            }
            FromScript::Fetch { id, request } if grants.fetches() => instance.fetch(id, request),
            FromScript::Abort(id) => drop(instance.fetches.borrow_mut().remove(&id)),
            FromScript::Store { .. } | FromScript::Fetch { .. } => {
                log::warn!("skipped a message for which its script has no grant");
            }
        }
    }
}

impl Instance {
    fn reads_values(&self) -> bool {
        self.has_secret && self.installed.script.grants.reads_values()
    }

    fn report(&self, message: &str, line: Option<usize>) {
        errors::record(&self.installed, message, line, self.site.clone());
    }

    async fn store(self: Rc<Self>, id: RequestId, entry: Entry) {
        let error = values::write(&self.installed.record.id, &entry).await.err();
        if error.is_none() {
            let news = ToScript::Value(entry);
            let is_sibling = |other: &&Rc<Self>| {
                Rc::ptr_eq(&other.installed, &self.installed) && !Rc::ptr_eq(other, &self)
            };
            INSTANCES.with_borrow(|all| {
                let readers = all.values().filter(is_sibling).filter(|other| other.reads_values());
                readers.for_each(|other| other.link.post([&news]));
            });
        }
        self.link.post([ToScript::Stored { id, error }]);
    }

    fn fetch(self: &Rc<Self>, id: RequestId, request: HttpRequest) {
        let (installed, origin) = (self.installed.clone(), self.site.clone().unwrap_or_default());
        let page = xhr::Page { origin, is_in_container: self.is_in_container };
        let instance = Rc::downgrade(self);
        let (task, handle) = async move {
            let outcome = xhr::fetch(request, &installed.script.connects, &page).await;
            if let Some(instance) = instance.upgrade() {
                let outcome = outcome.map_err(String::from);
                instance.link.post([ToScript::Fetched { id, outcome }]);
                instance.fetches.borrow_mut().remove(&id);
            }
        }
        .remote_handle();
        self.fetches.borrow_mut().insert(id, handle);
        spawn_local(task);
    }
}
