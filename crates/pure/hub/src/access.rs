//! The one gate. [`Access::decide`] alone answers whether a caller may see or do something on a
//! site, and nothing touches a page or lists a site without the [`Permit`] that it gives.

mod grants;
mod records;

use std::collections::BTreeSet;

use tabmux_protocol::{
    Origin, Scope, TabId,
    script::ScriptReach,
    site::{Rule, SiteRecord},
};
use tabmux_schema::Tool;
use tabmux_toolset::control::{PAGE_ACT, PROPOSE_SCRIPT, REQUEST_ACCESS, SAVE_TOOL};

pub use self::{grants::Grants, records::Records};
use crate::{Client, LinkId, questions::Consent};

pub struct Access {
    pub records: Records,
    pub grants: Grants,
    /// The local servers that clients outside the browser may use.
    shared_servers: BTreeSet<Origin>,
    /// The hosts of a browser that was started with `TABMUX_TRUST_CLI=1`.
    trusted_hosts: BTreeSet<LinkId>,
}

/// Who asks: the link that they came by, and what they have confined themselves to.
#[derive(Clone, Copy)]
pub struct Party<'a> {
    pub client: Client,
    pub scope: &'a Scope,
}

impl From<Client> for Party<'_> {
    fn from(client: Client) -> Self {
        Self { client, scope: Scope::ALL }
    }
}

#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Learn that the site waits for approval.
    NameWaitingSite,
    /// Learn that a local server exists, shared or not.
    NameServer,
    ReadRule,
    /// The site's, or that of its tool of this name.
    SetRule(Rule, Option<&'a str>),
    /// Learn its tabs, prompts and resources, and have its page woken or pinged.
    SeeSite,
    SeeTool(&'a Tool),
    CallTool(&'a Tool),
    /// Work the site's documents, by the steps that the user has reviewed. It needs no control.
    RunRecipe(&'a Tool),
    AddRecipes,
    /// Undo their removal.
    ReinstateRecipes,
    /// List, export and remove them.
    ManageRecipes,
    /// Get a prompt or read a resource.
    UseLibrary,
    OpenPage,
    /// Learn that a controlled tab has come to it.
    NameSite,
    /// Learn the address and title of this tab, which need not have tools.
    SeeControlled(TabId),
    /// Use this tool of page control on the site's documents in this tab.
    Control(TabId, &'a str),
    GiveControl(bool),
    /// Put a question to the user, and on a yes open the site.
    RequestAccess,
    /// A script names its own sites, so this is asked of no origin in particular.
    InstallScript(ScriptReach),
    /// Asked of each site that the script names, and of the empty origin for any other.
    ProposeScript,
}

/// Only this module can make one.
#[derive(Clone, Debug, PartialEq)]
pub struct Permit {
    origin: Origin,
}

impl Permit {
    /// The site, as far as the holder may name it.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn into_origin(self) -> Origin {
        self.origin
    }
}

pub enum Verdict {
    Permit(Permit),
    Ask(Conditional),
    Refuse(Refusal),
}

/// A permit that waits for the user's yes.
pub struct Conditional {
    permit: Permit,
    pub ground: Ground,
}

impl Conditional {
    pub fn meet(self, _: &Consent) -> Permit {
        self.permit
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ground {
    /// The rule is `ask`, or a command wants more than the rules give.
    Rule,
    /// The chat wants a tool that may write.
    ChatWrites,
    /// It wants one after it has read another site. No waiver covers that.
    ChatCarries,
}

/// For the user alone. To an agent, what it may not see is like what does not exist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    SiteAwaitsApproval,
    SiteBlocked,
    ToolBlocked,
    NeverOfferedTools,
    NoControl,
    ControlStopped,
    /// No rule is in the way, but this caller may not.
    NotForCaller,
}

impl Access {
    /// There are no `records` if their store cannot be read.
    pub fn new(records: Option<Vec<SiteRecord>>) -> Self {
        let (grants, shared_servers, trusted_hosts) = Default::default();
        Self { records: Records::new(records), grants, shared_servers, trusted_hosts }
    }

    pub fn trust_host(&mut self, link: LinkId, is_trusted: bool) {
        set_member(&mut self.trusted_hosts, link, is_trusted);
    }

    /// Whether that is a change.
    pub fn share_server(&mut self, origin: Origin, is_shared: bool) -> bool {
        set_member(&mut self.shared_servers, origin, is_shared)
    }

    pub fn decide(&self, party: Party, action: Action, origin: &Origin) -> Verdict {
        let permit = || match action {
            Action::NameWaitingSite | Action::NameSite => Permit { origin: origin.without_path() },
            _ => Permit { origin: origin.clone() },
        };
        match self.judge(party, action, origin) {
            Ok(None) => Verdict::Permit(permit()),
            Ok(Some(ground)) => Verdict::Ask(Conditional { permit: permit(), ground }),
            Err(refusal) => Verdict::Refuse(refusal),
        }
    }

    /// For an action about which nobody is ever asked.
    pub fn permit(&self, party: Party, action: Action, origin: &Origin) -> Option<Permit> {
        match self.decide(party, action, origin) {
            Verdict::Permit(permit) => Some(permit),
            Verdict::Ask(_) | Verdict::Refuse(_) => None,
        }
    }

    /// Gives the ground on which the user must be asked first, if there is one.
    fn judge(
        &self,
        party: Party,
        action: Action,
        origin: &Origin,
    ) -> Result<Option<Ground>, Refusal> {
        let only_if = |holds: bool| holds.then_some(None).ok_or(Refusal::NotForCaller);
        only_if(self.reaches(party, action, origin))?;
        let site = self.records.site_rule(origin);
        let is_chat = matches!(party.client, Client::Chat(_));
        let is_user = matches!(party.client, Client::Panel(_));
        // The user's own click is the confirmation.
        let by_rule = |rule| (rule == Rule::Ask && !is_user).then_some(Ground::Rule);
        let for_a_write = || {
            let is_trusted = self.records.get(origin).is_some_and(|record| record.chat_trusted);
            let carries = !party.scope.carried_to(origin).is_empty();
            carries.then_some(Ground::ChatCarries).or((!is_trusted).then_some(Ground::ChatWrites))
        };
        match action {
            Action::NameWaitingSite => only_if(site.is_none() && !is_chat),
            Action::ReadRule => only_if(site.is_some() && !is_chat),
            Action::SetRule(..) | Action::InstallScript(_) | Action::GiveControl(_) if is_chat => {
                Err(Refusal::NotForCaller)
            }
            Action::SetRule(rule, tool) => {
                let current = tool.map_or(site, |tool| self.records.tool_rule(origin, tool));
                // A tool's `allow` outlasts a stricter rule for its site, so it is never a mere repeat.
                let loosens =
                    rule > current.unwrap_or(Rule::Block) || tool.is_some() && rule == Rule::Allow;
                let loosens = loosens && !origin.is_loopback();
                Ok((loosens && !self.stands_for_user(party.client)).then_some(Ground::Rule))
            }
            Action::InstallScript(reach) => {
                let widens = reach == ScriptReach::Beyond;
                Ok((widens && !self.stands_for_user(party.client)).then_some(Ground::Rule))
            }
            Action::SeeSite | Action::SeeTool(_) if is_user => Ok(None),
            Action::SeeSite => open_site(site).map(|_| None),
            Action::SeeTool(tool) => self.open_tool(site, tool).map(|_| None),
            Action::UseLibrary => open_site(site).map(by_rule),
            // A review in the panel is the user's own check of what they have brought.
            Action::AddRecipes => {
                Ok((is_user || !self.stands_for_user(party.client)).then_some(Ground::Rule))
            }
            Action::ReinstateRecipes => only_if(is_user),
            Action::ManageRecipes if self.stands_for_user(party.client) => Ok(None),
            Action::ManageRecipes => open_site(site).map(|_| None),
            Action::CallTool(tool) | Action::RunRecipe(tool) => {
                let rule = self.open_tool(site, tool)?;
                if matches!(action, Action::RunRecipe(_)) && self.grants.is_stopped {
                    return Err(Refusal::ControlStopped);
                }
                Ok(by_rule(rule)
                    .or_else(|| (is_chat && !self.only_reads(tool)).then(for_a_write)?))
            }
            Action::OpenPage => {
                // A loopback port that never offered tools may be an admin page.
                let is_known = |it: &SiteRecord| it.rule.is_some() || !it.approved.is_empty();
                let rule = open_site(site)?;
                let known = self.records.get(origin).filter(|record| is_known(record));
                known.map(|_| by_rule(rule)).ok_or(Refusal::NeverOfferedTools)
            }
            Action::GiveControl(on) => {
                Ok((on && !self.stands_for_user(party.client)).then_some(Ground::Rule))
            }
            _ if site == Some(Rule::Block) => Err(Refusal::SiteBlocked),
            Action::NameSite | Action::NameServer => Ok(None),
            Action::RequestAccess => Ok(Some(Ground::Rule)),
            Action::ProposeScript if self.grants.is_stopped => Err(Refusal::ControlStopped),
            Action::ProposeScript => {
                Ok((!self.stands_for_user(party.client)).then_some(Ground::Rule))
            }
            // Its review is the question.
            Action::SeeControlled(tab) | Action::Control(tab, SAVE_TOOL) => {
                self.controls(tab, origin).map(|()| None)
            }
            Action::Control(tab, tool) => {
                self.controls(tab, origin)?;
                Ok(site
                    .and_then(by_rule)
                    .or_else(|| (is_chat && tool == PAGE_ACT).then(for_a_write)?))
            }
        }
    }

    /// Whether the site or tool is the caller's business at all.
    fn reaches(&self, Party { client, scope }: Party, action: Action, origin: &Origin) -> bool {
        let is_kept_inside = matches!(client, Client::Host(_))
            && origin.is_server()
            && !self.shared_servers.contains(origin);
        match action {
            Action::SetRule(..) | Action::InstallScript(_) => true,
            Action::GiveControl(_) => !origin.is_server(),
            Action::Control(_, tool) => scope.has_site(origin) && scope.has_name(tool),
            Action::RequestAccess => scope.has_site(origin) && scope.has_name(REQUEST_ACCESS),
            Action::ProposeScript => scope.has_site(origin) && scope.has_name(PROPOSE_SCRIPT),
            Action::ReadRule => !origin.is_server(),
            Action::NameServer => scope.has_site(origin),
            _ if is_kept_inside => false,
            Action::SeeTool(tool) | Action::CallTool(tool) | Action::RunRecipe(tool) => {
                scope.has_tool(origin, &tool.name, &tool.definition.name)
                    && !(matches!(client, Client::Chat(_)) && self.is_kept_from_chat(tool))
            }
            _ => scope.has_site(origin),
        }
    }

    /// A rule of the tool's own says that the user wants it.
    fn is_kept_from_chat(&self, tool: &Tool) -> bool {
        let has_rule = |it: &SiteRecord| it.tool_rules.contains_key(&tool.definition.name);
        tool.definition.is_for_debugging() && !self.records.get(&tool.origin).is_some_and(has_rule)
    }

    /// Whether the user has granted it. A block or a stop may still be in the way.
    pub fn has_grant(&self, tab: TabId, origin: &Origin) -> bool {
        self.grants.stays.get(&tab) == Some(origin) || self.has_lasting_grant(origin)
    }

    pub fn has_lasting_grant(&self, origin: &Origin) -> bool {
        self.records.get(origin).is_some_and(|record| record.control)
    }

    pub fn has_any_grant(&self) -> bool {
        !self.grants.stays.is_empty() || self.records.all().any(|record| record.control)
    }

    /// Whether some caller could get a permit to control it.
    pub fn is_controllable(&self, tab: TabId, origin: &Origin) -> bool {
        self.records.site_rule(origin) != Some(Rule::Block) && self.controls(tab, origin).is_ok()
    }

    fn controls(&self, tab: TabId, origin: &Origin) -> Result<(), Refusal> {
        match (self.grants.is_stopped, self.has_grant(tab, origin)) {
            (true, _) => Err(Refusal::ControlStopped),
            (_, false) => Err(Refusal::NoControl),
            _ => Ok(()),
        }
    }

    fn stands_for_user(&self, client: Client) -> bool {
        match client {
            Client::Panel(_) => true,
            Client::Host(link) => self.trusted_hosts.contains(&link),
            Client::Chat(_) => false,
        }
    }

    fn open_tool(&self, site: Option<Rule>, tool: &Tool) -> Result<Rule, Refusal> {
        open_site(site)?;
        let rule = self.records.tool_rule(&tool.origin, &tool.definition.name);
        rule.filter(|rule| *rule > Rule::Block).ok_or(Refusal::ToolBlocked)
    }

    /// A tool that has only since come to call itself read-only is not taken at its word.
    fn only_reads(&self, tool: &Tool) -> bool {
        let record = self.records.get(&tool.origin);
        let approved = record.and_then(|record| record.approved.get(&tool.definition.name));
        tool.definition.is_read_only() && approved.is_none_or(|then| then.is_read_only())
    }
}

fn open_site(rule: Option<Rule>) -> Result<Rule, Refusal> {
    match rule {
        None => Err(Refusal::SiteAwaitsApproval),
        Some(Rule::Block) => Err(Refusal::SiteBlocked),
        Some(rule) => Ok(rule),
    }
}

fn set_member<T: Ord>(set: &mut BTreeSet<T>, item: T, is_member: bool) -> bool {
    if is_member { set.insert(item) } else { set.remove(&item) }
}
