//! What the user does in the panel.

use tabmux_protocol::{
    Origin, mask,
    panel::{Rules, SiteEdit},
    site::Backup,
};

use crate::{Asker, Hub, UserRequest};

const TIMEOUT_SECONDS: std::ops::RangeInclusive<u32> = 1..=3_600;

impl Hub {
    #[inline(never)]
    pub(crate) fn serve_user(&mut self, asker: Asker, request: UserRequest) {
        let served = match request {
            UserRequest::EditSite { origin, edit } => self.edit_site(asker, &origin, edit),
            UserRequest::SetSettings(settings) => {
                self.import(asker, Backup { version: Backup::VERSION, settings, sites: Vec::new() })
            }
            UserRequest::Import(backup) => self.import(asker, backup),
            UserRequest::Decide { question, decision } => match self.decide(question, decision) {
                true => return self.save(asker, None),
                false => Err("That question is no longer open.".into()),
            },
            UserRequest::ControlTab { tab, origin, on } => {
                self.set_stay(tab, origin, on);
                return self.save_grant(asker);
            }
            UserRequest::StopControl(is_stopped) => {
                return self.stop_control(is_stopped, Some(asker));
            }
            UserRequest::Rules(sites) => {
                let with_record =
                    |site: &Origin| (site.clone(), self.access.records.get(site).cloned());
                let rules: Rules = sites.iter().map(with_record).collect();
                return self.answer(asker, &rules);
            }
            UserRequest::RestoreRules(rules) => return self.restore_rules(asker, rules),
            UserRequest::Export => return self.answer(asker, &self.export()),
        };
        served.unwrap_or_else(|message| self.refuse(asker, message));
    }

    fn restore_rules(&mut self, asker: Asker, rules: Rules) {
        for (origin, record) in rules {
            self.set_lasting_control(&origin, record.as_ref().is_some_and(|it| it.control));
            match record {
                Some(record) => *self.access.records.edit(&origin) = record,
                None => self.access.records.forget(&origin),
            }
            self.site_changed(&origin);
        }
        self.save_grant(asker);
    }

    fn export(&self) -> Backup {
        let mut sites: Vec<_> = self.access.records.all().cloned().collect();
        for site in &mut sites {
            site.last_seen.clear();
            if let Some(pin) = &mut site.pin {
                pin.url = mask::url(&pin.url);
            }
        }
        Backup { version: Backup::VERSION, settings: self.settings.clone(), sites }
    }

    fn edit_site(&mut self, asker: Asker, origin: &Origin, edit: SiteEdit) -> Result<(), String> {
        match edit {
            SiteEdit::Rule(rule) => self.access.records.edit(origin).rule = Some(rule),
            SiteEdit::ToolRule { tool, rule: Some(rule) } => {
                self.access.records.edit(origin).tool_rules.insert(tool, rule);
            }
            SiteEdit::ToolRule { tool, rule: None } => {
                self.access.records.edit(origin).tool_rules.remove(&tool);
            }
            SiteEdit::Pin(true) => {
                let pin = self
                    .tabs_by_focus()
                    .into_iter()
                    .find_map(|tab| self.pin_of(origin, tab.info.id));
                self.access.records.edit(origin).pin =
                    Some(pin.ok_or("Open a page of the site that has tools, then pin it.")?);
            }
            SiteEdit::Pin(false) => self.access.records.edit(origin).pin = None,
            SiteEdit::ChatTrusted(trusted) => {
                self.access.records.edit(origin).chat_trusted = trusted
            }
            // Publishing notes the present definition in its place.
            SiteEdit::Acknowledge { tool } => {
                drop(self.access.records.edit(origin).approved.remove(&tool))
            }
            SiteEdit::Control(_) if origin.is_server() => {
                return Err("A local server has no pages.".into());
            }
            SiteEdit::Control(on) => {
                self.set_lasting_control(origin, on);
                self.save_grant(asker);
                return Ok(());
            }
            SiteEdit::Forget => {
                self.set_lasting_control(origin, false);
                self.access.records.forget(origin);
            }
        }
        self.site_changed(origin);
        self.save(asker, None);
        Ok(())
    }

    fn import(&mut self, asker: Asker, backup: Backup) -> Result<(), String> {
        if !TIMEOUT_SECONDS.contains(&backup.settings.call_timeout_seconds) {
            return Err(format!(
                "The call timeout must be from {} to {} seconds.",
                TIMEOUT_SECONDS.start(),
                TIMEOUT_SECONDS.end()
            ));
        }
        for mut record in backup.sites {
            // An export lacks the credentials that the pinned address has here.
            let own = self.access.records.get(&record.origin).and_then(|own| own.pin.as_ref());
            if let (Some(new), Some(own)) = (&mut record.pin, own)
                && new.url == mask::url(&own.url)
            {
                new.url.clone_from(&own.url);
            }
            let origin = record.origin.clone();
            // A file can take control away, but only a click gives it.
            record.control &= self.access.has_lasting_grant(&origin);
            *self.access.records.edit(&origin) = record;
            self.site_changed(&origin);
        }
        self.settings = backup.settings.clone();
        self.save(asker, Some(backup.settings));
        Ok(())
    }
}
